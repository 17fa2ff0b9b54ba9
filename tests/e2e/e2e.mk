# make e2e  the real server against real clients: tritonclient, KServe's, schemathesis and Chromium
# ARGS goes to pytest. The page's screenshot is left in $(BUILD)/e2e/.

.PHONY: e2e

e2e: $(BUILD)/tokserve $(VENVS)/e2e/ready
	@scripts/need-packages chromium chromium-driver curl
	@mkdir -p $(BUILD)/e2e
	TOKSERVE_BINARY=$(BUILD)/tokserve E2E_SCRATCH=$(BUILD)/e2e \
		$(VENVS)/e2e/bin/python -m pytest -q -p no:cacheprovider tests/e2e $(ARGS)
