# make conformance-pipelines  compare pipelines with Keras, on CASES random configurations, and with roberta-base

SEED ?= 1
CASES ?= 300

.PHONY: conformance-pipelines

conformance-pipelines: $(BUILD)/tokserve $(VENVS)/pipelines-tensorflow/ready
	BENCH_BUILD=$(BUILD) TF_CPP_MIN_LOG_LEVEL=3 $(VENVS)/pipelines-tensorflow/bin/python -m tests.conformance.pipelines \
		--data $(DATA) --seed $(SEED) --cases $(CASES)
