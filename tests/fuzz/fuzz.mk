# make fuzz            libFuzzer, under ASan and UBSan: FUZZ_SECONDS for each of TARGETS (default all), JOBS at a time
# make fuzz-replay     the seeds alone, under the same sanitizers
# make fuzz-coverage   each parser's line coverage by the seeds and by what `make fuzz` has found
# What libFuzzer learns and finds stays under build/fuzz.

.PHONY: fuzz fuzz-replay fuzz-coverage fuzz-packages
FUZZ := python3 -B tests/fuzz/fuzz.py
FUZZ_SOURCES := $(filter-out %/replay.c %/libfuzzer.c,$(wildcard tests/fuzz/*.c)) tests/support/json_oracle.c

# Tracing comparisons would halve the rate, and the dictionaries do its job.
FUZZ_FLAGS := -O1 -g $(SANITIZERS) -fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp

fuzz-packages:
	@scripts/need-packages python3 clang libclang-rt-14-dev llvm

fuzz: fuzz-packages
	$(MAKE) build/fuzz/fuzz-libfuzzer BUILD=build/fuzz CC=clang CFLAGS='$(FUZZ_FLAGS)' LDFLAGS=-fsanitize=fuzzer
	$(FUZZ) run build/fuzz/fuzz-libfuzzer --seconds $(or $(FUZZ_SECONDS),300) --jobs $(or $(JOBS),$(shell nproc)) \
		--targets $(TARGETS)

fuzz-replay:
	@scripts/need-packages python3
	$(MAKE) build/sanitize/fuzz-replay BUILD=build/sanitize CFLAGS='-O1 -g $(SANITIZERS)'
	$(FUZZ) replay build/sanitize/fuzz-replay --targets $(TARGETS)

fuzz-coverage: fuzz-packages
	$(MAKE) build/coverage/fuzz-replay BUILD=build/coverage CC=clang CFLAGS='-fprofile-instr-generate -fcoverage-mapping'
	$(FUZZ) coverage build/coverage/fuzz-replay --targets $(TARGETS)

$(BUILD)/fuzz-replay $(BUILD)/fuzz-libfuzzer: $(BUILD)/fuzz-%: $(BUILD)/obj/tests/fuzz/%.o \
		$(call objects,$(FUZZ_SOURCES)) $(BUILD)/libtokserve.a
	@echo "  link $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)
