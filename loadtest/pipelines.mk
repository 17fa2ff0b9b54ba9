# make bench-pipelines times pipelines of steps against Keras, tf.data, tf.cond, torchtext and a Python dict.
# ROWS=REGEX picks comparisons by name and leaves docs/performance.md alone. ARGS=--cpu-time suits a busy machine.

.PHONY: bench-pipelines

bench-pipelines: $(BUILD)/tokserve $(BUILD)/bench-client $(BUILD)/bench-lookup \
	$(VENVS)/pipelines-tensorflow/ready $(VENVS)/pipelines-torchtext/ready
	@$(BENCH_RUN) $(VENVS)/pipelines-tensorflow/bin/python -m loadtest.pipelines --data $(DATA) --venvs $(VENVS) \
		$(if $(ROWS),--rows '$(ROWS)') $(ARGS)

$(BUILD)/bench-lookup: $(call objects,loadtest/pipelines/lookup.c loadtest/tools/records.c) $(BUILD)/libtokserve.a
	@echo "  link $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)
