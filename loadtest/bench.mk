# make bench runs every part in turn; bench-library, bench-service, bench-scaling and bench-survey run one.
# ROWS=REGEX picks rows by name and leaves docs/performance.md alone. ARGS=--help lists the other options.

BENCH_WORK ?= $(BUILD)/bench
BENCH_PARTS := library service scaling survey
BENCH_TOOLS := $(addprefix $(BUILD)/bench-,client encode floor)

# Starts a benchmark's recipe. The lock keeps parts from sharing the cores, whatever -j says.
BENCH_RUN = BENCH_BUILD=$(BUILD) BENCH_WORK=$(BENCH_WORK) flock $(BUILD)/bench.lock

.PHONY: bench bench-setup $(addprefix bench-,$(BENCH_PARTS))

bench: bench-setup
	@for part in $(BENCH_PARTS) pipelines; do $(MAKE) bench-$$part || exit; done

# Every part waits for all of this, so that nothing is being built while another is timed.
bench-setup: $(BUILD)/tokserve $(BENCH_TOOLS) $(BENCH_WORK)/manuals/ready \
	$(addprefix $(VENVS)/,bench/ready bench-next/ready bench-triton/ready)
	@scripts/need-packages libpython3-dev

$(addprefix bench-,$(BENCH_PARTS)): bench-%: bench-setup
	@$(BENCH_RUN) $(VENVS)/bench/bin/python -m loadtest.bench $* --data $(DATA) $(if $(ROWS),--rows '$(ROWS)') $(ARGS)

$(BENCH_TOOLS): $(BUILD)/bench-%: $(call objects,loadtest/tools/%.c loadtest/tools/records.c) $(BUILD)/libtokserve.a
	@echo "  link $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

# Unpacked rather than installed, because slim systems tell dpkg to skip manual pages.
$(BENCH_WORK)/manuals/ready: | packages
	mkdir -p $(@D)
	cd $(@D) && apt-get download -qq manpages-de manpages-ja manpages-ru manpages-zh
	cd $(@D) && for package in *.deb; do dpkg-deb --extract $$package . && rm $$package; done
	@touch $@
