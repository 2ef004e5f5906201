# docs/testing.md describes the targets.
BUILD ?= build
CFLAGS ?= -O2 -g
PREFIX ?= /usr/local
# Debian's Python, because it is the one that sees Debian's pytest.
PYTHON ?= /usr/bin/python3
JDKS ?= system
MATRIX := 8 11 17 21 25 26 27
# These get only the quick tests of stacks and findpc. The last is JDK 17 with its debug package.
OTHER_RELEASES := 9 10 20 22 23 24 17-dbg
RELEASE_TESTS := parked compiled_frames findpc_code findpc_data native_jdk_debug_package
# Builds whose own jhsdb works.
JHSDB_PEERS := 17 25-debian
# Unpacked, because installing it would bring a desktop's JDK for the sake of one library.
VISUALVM := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/jhsdb-c/visualvm
E2E_TESTS ?= tests/e2e
JOBS := $(shell nproc)

WARNINGS := -Werror -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wvla -Wundef -Wwrite-strings
GENERATED := $(BUILD)/generated
PROJECT_CPPFLAGS := -D_GNU_SOURCE -Iinclude -Isrc -isystem $(GENERATED)
PROJECT_CFLAGS := -std=gnu11 -pthread -fvisibility=hidden $(WARNINGS)
SANITIZER_CFLAGS := -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined \
	-fno-sanitize-recover=all
ENGINE_LIBS := -ldw -lelf -lunwind-ptrace -lunwind-generic -liberty -llzma -lz
PROGRAM_LIBS := -lyajl -lprotobuf-c -lreadline
LINK = $(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(PROGRAM_LIBS) $(ENGINE_LIBS)

SOURCES := $(wildcard src/*/*.c)
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(GENERATED)/pprof.pb-c.o
UNIT_SOURCES := $(wildcard tests/unit/*.c)
UNIT_TESTS := $(UNIT_SOURCES:%.c=$(BUILD)/%)

.PHONY: all install clean demo test test-matrix test-releases test-sanitizers test-peers \
	test-differential test-unit test-e2e unit-tests bench bench-findpc bench-cores bench-virtual bench-sample \
	bench-soak bench-modes bench-heap lint

all: $(BUILD)/jhsdb-c

$(BUILD)/jhsdb-c: $(OBJECTS)
	$(LINK)

$(UNIT_TESTS): %: %.o $(filter-out $(BUILD)/src/cli/%,$(OBJECTS))
	$(LINK) -lcmocka

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CPPFLAGS) $(CPPFLAGS) $(PROJECT_CFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(GENERATED)/%.pb-c.c $(GENERATED)/%.pb-c.h: src/output/%.proto
	@mkdir -p $(@D)
	protoc-c --proto_path=$(<D) --c_out=$(@D) $<

$(GENERATED)/pprof.pb-c.o: $(GENERATED)/pprof.pb-c.c
	$(CC) $(CPPFLAGS) -fvisibility=hidden $(CFLAGS) -c -o $@ $<

$(BUILD)/src/output/profile_pprof.o: $(GENERATED)/pprof.pb-c.h
$(BUILD)/src/output/profile_html.o: $(wildcard src/output/flame_graph.*)

-include $(OBJECTS:.o=.d) $(UNIT_TESTS:=.d) $(BUILD)/tests/heap/census.d
include testapps/testapps.mk

install: all
	install -D -m 755 $(BUILD)/jhsdb-c "$(DESTDIR)$(PREFIX)/bin/jhsdb-c"
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/share/doc/jhsdb-c" README.md LICENSE docs/*

clean:
	rm -rf $(BUILD)

# Targets that install packages build in a second make, which sees what they installed.
SUBMAKE_FLAGS := --no-print-directory -j$(JOBS)
HARNESS = JHSDB_BUILD=$(BUILD) JHSDB_APPS=$(APPS) PYTHONPATH=tests $(PYTHON)

demo:
	@.ci/install-packages build apps
	@$(MAKE) $(SUBMAKE_FLAGS) --silent all testapps
	@testapps/demo $(BUILD)/jhsdb-c $(APPS)

test:
	@.ci/install-packages build apps test
	@.ci/install-jdks $(JDKS)
	@$(MAKE) $(SUBMAKE_FLAGS) test-unit
	@$(MAKE) $(SUBMAKE_FLAGS) test-e2e

test-matrix:
	@$(MAKE) --no-print-directory test JDKS="$(filter-out $(MATRIX_SKIP),$(MATRIX))"

test-releases:
	@$(MAKE) --no-print-directory test JDKS="$(OTHER_RELEASES)" \
		E2E_TESTS="$(RELEASE_TESTS:%=tests/e2e/test_%.py) -k 'not Xcomp'"

test-sanitizers:
	@$(MAKE) --no-print-directory test BUILD=$(BUILD)/sanitizers APPS=$(APPS) \
		CFLAGS="$(SANITIZER_CFLAGS)"

test-peers:
	@.ci/install-packages build apps test peers unpack
	@test -d '$(VISUALVM)/usr/share/visualvm' || .ci/unpack-debian bookworm '$(VISUALVM)' visualvm
	@$(MAKE) $(SUBMAKE_FLAGS) test-e2e E2E_TESTS=tests/peers

test-differential:
	@.ci/install-packages build apps test
	@.ci/install-jdks $(JHSDB_PEERS)
	@$(MAKE) $(SUBMAKE_FLAGS) test-e2e JDKS="$(JHSDB_PEERS)" E2E_TESTS=tests/differential

unit-tests: $(UNIT_TESTS)

test-unit: $(UNIT_TESTS)
	@set -e; for test in $^; do $$test; done

test-e2e: all testapps $(BUILD)/stops $(BUILD)/census
	JHSDB_JDKS="$(JDKS)" $(HARNESS) -m pytest $(E2E_TESTS) -n $(JOBS) --dist loadfile $(PYTEST_FLAGS)

$(BUILD)/census: $(BUILD)/tests/heap/census.o $(filter-out $(BUILD)/src/cli/%,$(OBJECTS))
	$(LINK)

$(BUILD)/floor: tests/bench/floor.c
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CPPFLAGS) $(PROJECT_CFLAGS) $(CFLAGS) -o $@ $<

bench:
	@.ci/install-packages build apps bench
	@$(MAKE) $(SUBMAKE_FLAGS) --silent all testapps $(BUILD)/floor
	@$(HARNESS) tests/bench/bench.py $(BENCH_FLAGS)
	@$(MAKE) --no-print-directory bench-modes bench-findpc bench-cores bench-virtual bench-sample \
		bench-heap

bench-modes:
	@.ci/install-packages build apps bench
	@$(MAKE) $(SUBMAKE_FLAGS) --silent all testapps
	@$(HARNESS) tests/bench/modes.py $(MODES_BENCH_FLAGS)

bench-heap:
	@.ci/install-packages build apps bench
	@$(MAKE) $(SUBMAKE_FLAGS) --silent all testapps
	@$(HARNESS) tests/bench/heap.py $(HEAP_BENCH_FLAGS)

bench-findpc:
	@.ci/install-packages build apps bench
	@$(MAKE) $(SUBMAKE_FLAGS) --silent all testapps
	@$(HARNESS) tests/bench/findpc.py $(FINDPC_BENCH_FLAGS)

bench-cores:
	@.ci/install-packages build apps bench
	@$(MAKE) $(SUBMAKE_FLAGS) --silent all testapps
	@$(HARNESS) tests/bench/cores.py $(CORE_BENCH_FLAGS)

bench-virtual:
	@.ci/install-packages build apps bench
	@.ci/install-jdks 25
	@$(MAKE) $(SUBMAKE_FLAGS) --silent all testapps
	@$(HARNESS) tests/bench/virtual.py $(VIRTUAL_BENCH_FLAGS)

bench-sample bench-soak:
	@.ci/install-packages build apps bench
	@$(MAKE) $(SUBMAKE_FLAGS) --silent all testapps
	@$(HARNESS) tests/bench/$(@:bench-%=%).py $(SAMPLE_BENCH_FLAGS)

include tests/accuracy/accuracy.mk
include tests/fuzz/fuzz.mk
include tests/guest/guest.mk

APP_C_FILES := $(wildcard testapps/*/*.c)
PROJECT_C_FILES := $(SOURCES) $(wildcard tests/*/*.c)
HEADERS := $(wildcard src/*/*.h include/*/*.h tests/*/*.h testapps/*/*.h)
# With its default budget for each function, the analyser alone takes ten minutes of a processor.
TIDY = xargs -P $(JOBS) -I FILE clang-tidy --quiet FILE -- -std=gnu11 -fno-caret-diagnostics \
	-Xclang -analyzer-config -Xclang max-nodes=50000

# Building the classes is javac's lint.
lint: $(APPS)/classes.stamp $(GENERATED)/pprof.pb-c.h
	clang-format --dry-run --Werror $(PROJECT_C_FILES) $(APP_C_FILES) $(HEADERS) testapps/*/*.cpp
	$(PYTHON) .ci/check_layers.py
	$(PYTHON) -m flake8 .ci tests
	$(PYTHON) -m mypy --strict --cache-dir $(BUILD)/mypy .ci/*.py tests/harness tests/bench/*.py \
		tests/fuzz/*.py tests/accuracy/*.py
	NODE_PATH=/usr/share/nodejs eslint --format unix src/output/*.js
	tsc --allowJs --checkJs --noEmit --strict --target es2020 src/output/*.js
	shellcheck .ci/run .ci/install-* .ci/unpack-debian testapps/demo \
		$(addprefix tests/guest/,boot build-image build-kernels init run)
	@echo clang-tidy
	@printf '%s\n' $(PROJECT_C_FILES) | $(TIDY) $(PROJECT_CPPFLAGS)
	@printf '%s\n' $(APP_C_FILES) | $(TIDY) $(APP_CPPFLAGS)
