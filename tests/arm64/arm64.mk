# make test-arm64   cross-compiles the whole program, and runs it and the fuzz targets' seeds under qemu

.PHONY: test-arm64 arm64-packages
ARM64_ROOT := $(CURDIR)/build/arm64/root
ARM64_LIBRARIES := $(ARM64_ROOT)/usr/lib/aarch64-linux-gnu
ARM64_RUN := qemu-aarch64 -L $(ARM64_ROOT)

arm64-packages: packages
	@scripts/need-packages python3 gcc-aarch64-linux-gnu qemu-user

$(ARM64_ROOT)/ready: | arm64-packages
	tests/arm64/fetch-libraries $(@D) $(filter lib%-dev zlib%,$(PACKAGES))
	@touch $@

test-arm64: $(BUILD)/tokserve $(ARM64_ROOT)/ready
	PKG_CONFIG_LIBDIR=$(ARM64_LIBRARIES)/pkgconfig PKG_CONFIG_SYSROOT_DIR=$(ARM64_ROOT) \
		$(MAKE) build/arm64/tokserve build/arm64/fuzz-replay BUILD=build/arm64 AR=aarch64-linux-gnu-ar \
		CC='aarch64-linux-gnu-gcc --sysroot=$(ARM64_ROOT)'
	$(FUZZ) replay '$(ARM64_RUN) build/arm64/fuzz-replay'
	python3 -B tests/arm64/compare.py $(BUILD)/tokserve '$(ARM64_RUN) build/arm64/tokserve'
