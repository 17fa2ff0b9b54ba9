# make loadtest      the load scenarios; SCENARIOS='overload memory' picks some
# make soak          20 minutes of mixed traffic, or SOAK_SECONDS
# make soak-threads  a short soak under ThreadSanitizer
# The first two write their figures into docs/operations.md, unless ARGS=--no-write.

SOAK_SECONDS ?= 1200
SCENARIO_RUN = $(BENCH_RUN) /usr/bin/python3 -m loadtest.scenarios

.PHONY: loadtest soak soak-threads

loadtest: $(BUILD)/tokserve $(BENCH_WORK)/prometheus/ready
	@scripts/need-packages python3 haproxy
	@$(SCENARIO_RUN) $(SCENARIOS) $(ARGS)

soak: $(BUILD)/tokserve
	@scripts/need-packages python3
	@$(SCENARIO_RUN) soak --soak-seconds $(SOAK_SECONDS) $(ARGS)

# A race ends the server, which fails the soak, and its report is left in build/threads/race.PID.
soak-threads:
	TSAN_OPTIONS='halt_on_error=1 log_path=build/threads/race' setarch --addr-no-randomize \
		$(MAKE) soak BUILD=build/threads CFLAGS='-O1 -g -fsanitize=thread' SOAK_SECONDS=20 ARGS=--no-write

# Unpacked rather than installed, because installing it would start a Prometheus server.
$(BENCH_WORK)/prometheus/ready: | packages
	mkdir -p $(@D)
	cd $(@D) && apt-get download -qq $$(apt-cache --names-only search '^(prometheus|promtool)$$' | cut -d' ' -f1)
	cd $(@D) && for package in *.deb; do dpkg-deb --extract $$package . && rm $$package; done
	@touch $@
