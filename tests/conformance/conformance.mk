# make conformance         compare the running server with the reference libraries, in full
# make conformance-sample  a seeded sample of that, for CI
# make conformance-linear  time 1 MB against 10 MB of worst-case text
# SUITES and MODELS (words that a model's name contains) narrow a run, and SEED changes its random text.

SEED ?= 1

CONFORMANCE = $(VENVS)/reference/bin/python -m tests.conformance --binary $(BUILD)/tokserve --data $(DATA) \
	--venvs $(VENVS) --scratch $(BUILD)/conformance --seed $(SEED) --models $(MODELS)
CONFORMANCE_NEEDS := $(BUILD)/tokserve $(VENVS)/reference/ready $(VENVS)/reference-next/ready
# Only the sentences suite needs torch.
SENTENCES_NEEDS := $(if $(filter sentences,$(or $(SUITES),sentences)),$(VENVS)/reference-sentences/ready)

.PHONY: conformance conformance-sample conformance-linear

conformance: $(CONFORMANCE_NEEDS) $(SENTENCES_NEEDS)
	$(CONFORMANCE) --suites $(SUITES)

conformance-sample: $(CONFORMANCE_NEEDS) $(if $(SUITES),$(SENTENCES_NEEDS))
	$(CONFORMANCE) --suites $(SUITES) --sample

conformance-linear: $(BUILD)/tokserve $(VENVS)/reference/ready
	$(CONFORMANCE) --linear

# pip's torch brings gigabytes of CUDA libraries; conda-forge has a build without them.
ifneq ($(shell command -v micromamba),)
$(VENVS)/reference-sentences/ready: requirements/reference-sentences.txt
	rm -rf $(@D)
	micromamba create --quiet --yes --prefix $(abspath $(@D)) --channel conda-forge python=3.12 pip pytorch-cpu
	$(@D)/bin/pip install --quiet -r $<
	@touch $@
endif
