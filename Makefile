# make        build build/tokserve          make test      the Criterion suites
# make run    serve MODEL (default byt5)    make lint      clang-format, clang-tidy, ruff and mypy
# make format rewrite the sources           make sanitize  the suites under ASan and UBSan
# The included *.mk files add conformance, bench, loadtest, fuzz, install and deb.

BUILD ?= build
MODEL ?= byt5
CFLAGS ?= -O2 -g
VENVS ?= build/venv
DATA ?= data
MAKEFLAGS += $(if $(filter 0,$(MAKELEVEL)),-j$(shell nproc)) --no-print-directory

PACKAGES := gcc libc6-dev pkg-config ca-certificates libmicrohttpd-dev libjansson-dev libuv1-dev libcurl4-openssl-dev \
	libprotobuf-c-dev protobuf-c-compiler libpcre2-dev zlib1g-dev libxxhash-dev libfarmhash-dev
LIBRARIES := libmicrohttpd jansson libuv libprotobuf-c libpcre2-8 zlib libxxhash libcurl
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wformat=2 \
	-Wno-missing-field-initializers -Werror

# Expanded on use, because pkg-config may only be installed by then.
COMPILE_FLAGS = -std=c11 -D_GNU_SOURCE -I. -isystem $(BUILD)/generated $(WARNINGS) \
	$(shell pkg-config --cflags $(LIBRARIES)) $(CPPFLAGS)
LDLIBS = -Wl,--as-needed $(shell pkg-config --libs $(LIBRARIES)) -lfarmhash -lm -pthread

sources = $(sort $(shell find $(1) -name '*.c' 2>/dev/null))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

SCHEMAS := $(shell find lib -name '*.proto')
GENERATED := $(patsubst %.proto,$(BUILD)/generated/%.pb-c.c,$(SCHEMAS))
PRODUCT_SOURCES := $(filter-out server/main.c,$(call sources,lib proto server))
TEST_SOURCES := $(filter-out tests/fuzz/%,$(call sources,tests))

.PHONY: all run test sanitize lint format clean packages test-packages lint-packages
.DELETE_ON_ERROR:
.SECONDARY: $(GENERATED)

all: $(BUILD)/tokserve

run: $(BUILD)/tokserve
	@exec $(BUILD)/tokserve serve $(MODEL) $(ARGS)

test: $(BUILD)/tokserve $(BUILD)/tokserve-tests
	TOKSERVE_BINARY=$(BUILD)/tokserve $(BUILD)/tokserve-tests $(ARGS)

SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all
sanitize:
	$(MAKE) test BUILD=build/sanitize CFLAGS='-O1 -g $(SANITIZERS)'

clean:
	rm -rf build

packages:
	@scripts/need-packages $(PACKAGES)

test-packages: packages
	@scripts/need-packages libcriterion-dev

$(BUILD)/tokserve: $(call objects,server/main.c) $(BUILD)/libtokserve.a
	@echo "  link $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(BUILD)/tokserve-tests: $(call objects,$(TEST_SOURCES)) $(BUILD)/libtokserve.a
	@echo "  link $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(shell pkg-config --libs criterion) $(LDLIBS)

$(BUILD)/libtokserve.a: $(call objects,$(PRODUCT_SOURCES)) $(GENERATED:.c=.o)
	@rm -f $@ && $(AR) qcs $@ $^

$(call objects,$(TEST_SOURCES)): | test-packages

$(BUILD)/obj/%.o: %.c | packages $(GENERATED)
	@echo "  cc   $<"
	@mkdir -p $(@D)
	@$(CC) $(COMPILE_FLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/generated/%.pb-c.c: %.proto | packages
	@mkdir -p $(BUILD)/generated
	@protoc-c --c_out=$(BUILD)/generated $<

$(BUILD)/generated/%.o: $(BUILD)/generated/%.c
	@$(CC) $(COMPILE_FLAGS) $(CFLAGS) -c -o $@ $<

# $(VENVS)/NAME/ready is an environment with the pinned packages of requirements/NAME.txt.
$(VENVS)/%/ready: requirements/%.txt
	@scripts/need-packages python3-venv
	/usr/bin/python3 -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet -r $<
	@touch $@

C_FILES := $(sort $(shell find lib proto server tests loadtest -name '*.[ch]' 2>/dev/null))
TYPED_PYTHON := $(shell find scripts loadtest deploy -name '*.py' 2>/dev/null)

lint-packages: test-packages
	@scripts/need-packages clang-format clang-tidy

lint: $(patsubst %.c,$(BUILD)/tidy/%.ok,$(filter %.c,$(C_FILES))) $(VENVS)/lint/ready | lint-packages
	clang-format --dry-run -Werror $(C_FILES)
	$(VENVS)/lint/bin/ruff check .
	$(VENVS)/lint/bin/ruff format --check .
	$(if $(TYPED_PYTHON),$(VENVS)/lint/bin/mypy $(TYPED_PYTHON))

$(BUILD)/tidy/%.ok: %.c .clang-tidy $(filter %.h,$(C_FILES)) | lint-packages $(GENERATED)
	@echo "  tidy $<"
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(COMPILE_FLAGS) >$@.log 2>&1 || { cat $@.log; exit 1; }
	@touch $@

format: $(VENVS)/lint/ready | lint-packages
	clang-format -i $(C_FILES)
	$(VENVS)/lint/bin/ruff format .

include $(wildcard scripts/*.mk proto/*.mk tests/*/*.mk loadtest/*.mk deploy/*.mk)
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
