# make bench-collisions times text that is made to collide in the hash tables, and fails above three times a miss.

.PHONY: bench-collisions

bench-collisions: $(BUILD)/bench-collisions
	@$(BENCH_RUN) $<

$(BUILD)/bench-collisions: $(call objects,loadtest/tools/collisions.c) $(BUILD)/libtokserve.a
	@echo "  link $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)
