# The tests on this machine's own architecture. docs/testing.md describes them.
# Debian's Python, because it is the one that sees Debian's pytest.
PYTHON ?= /usr/bin/python3
JDKS ?= system
MATRIX := 8 11 17 21 25 26 27 28
# These get only the quick tests of stacks and findpc. The last is JDK 17 with its debug package.
OTHER_RELEASES := 9 10 20 22 23 24 17-dbg
RELEASE_TESTS := parked compiled_frames findpc_code findpc_data native_jdk_debug_package
# The static program takes these in an empty root, where it can see no core.
STATIC_TESTS := parked compiled_frames busy native_unwinding findpc_code deadlocks
IN_EMPTY_ROOT := tests/packaging/in-empty-root
# Builds whose own jhsdb works.
JHSDB_PEERS := 17 25-debian
# Unpacked, because installing it would bring a desktop's JDK for the sake of one library.
VISUALVM := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/jhsdb-c/visualvm
# The release whose own tests of jhsdb `test-openjdk` runs, on Debian's build of the same source.
OPENJDK ?= 25
OPENJDK_SUITE = $(if $(filter 17,$(OPENJDK)),bookworm,$(if $(filter 21 25,$(OPENJDK)),trixie,unstable))
OPENJDK_JDK = $(OPENJDK)$(if $(filter trixie,$(OPENJDK_SUITE)),-debian)
OPENJDK_TESTS = $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/jhsdb-c/openjdk-tests/$(OPENJDK)
E2E_TESTS ?= tests/e2e
# `make check` leaves out these, which mostly wait for samples or repeat something many times.
SLOW_TESTS := accuracy busy core_corrupt heap_troubles no_harm_to_signals sample_engines \
	sample_no_harm sample_shares sample_text watch
# These reach every thread that we start: the tracer's, those that share a capture or a scan of the
# heap, findpc's, the sampler's, and those of a program that uses the library.
THREADED_TESTS := heap heap_returns heap_walks library no_harm_from_debugger retention \
	sample_command sleepers system_calls virtual_crowd
ALL_GOALS := lint demo test test-builds test-matrix test-releases test-sanitizers test-races \
	test-peers test-servers test-differential test-openjdk test-static test-packaging \
	test-formats test-capstone fuzz test-aarch64
e2e_files = $(patsubst %,tests/e2e/test_%.py,$1)

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))
SANITIZER_CFLAGS := -O1 -g -fno-omit-frame-pointer -fno-sanitize-recover=all
HARNESS = JHSDB_BUILD=$(BUILD) JHSDB_APPS=$(APPS) PYTHONPATH=tests $(PYTHON)

.PHONY: check test test-all test-builds test-matrix $(MATRIX:%=test-jdk-%) test-releases \
	test-sanitizers test-races test-peers test-differential test-packaging test-static \
	test-formats test-openjdk test-capstone test-gvisor test-programs test-unit test-e2e unit-tests

check:
	@JHSDB_EFFORT=0.3 $(MAKE) --no-print-directory test \
		E2E_TESTS="tests/e2e $(addprefix --ignore=,$(call e2e_files,$(SLOW_TESTS)))"

test:
	@.ci/install-packages build apps test
	@.ci/install-jdks $(JDKS)
	@$(MAKE) $(SUBMAKE_FLAGS) test-unit
	@$(MAKE) $(SUBMAKE_FLAGS) test-e2e

test-all:
	@.ci/install-packages build apps lint
	@set -e; for goal in $(ALL_GOALS); do $(MAKE) --no-print-directory $$goal; done

# Each compiler, and each level of optimisation, warns of different things.
test-builds:
	@.ci/install-packages build clang
	@$(MAKE) $(SUBMAKE_FLAGS) --silent all BUILD=$(BUILD)/unoptimised CFLAGS=-O0
	@$(MAKE) $(SUBMAKE_FLAGS) --silent all BUILD=$(BUILD)/clang CC=clang

# Only the files that include capstone's header are compiled again, and stand in for the archive's.
CAPSTONE ?= $(abspath $(BUILD))/capstone-unstable/usr
CAPSTONE_BUILD = $(BUILD)/capstone
$(abspath $(BUILD))/capstone-unstable/usr:
	.ci/install-packages unpack
	.ci/unpack-debian unstable $(@D) '?and(?name(^libcapstone),?not(?name(dbg)))'

test-capstone: $(CAPSTONE)
	@.ci/install-packages build apps test
	@$(MAKE) $(SUBMAKE_FLAGS) --silent $(CAPSTONE_BUILD)/jhsdb-c
	@JHSDB_PROGRAM=$(CAPSTONE_BUILD)/jhsdb-c $(MAKE) $(SUBMAKE_FLAGS) test-e2e \
		E2E_TESTS="$(call e2e_files,code_listings crash_causes)"

.PHONY: $(CAPSTONE_BUILD)/jhsdb-c
$(CAPSTONE_BUILD)/jhsdb-c: $(CLI_OBJECTS) $(ENGINE)
	@mkdir -p $(@D)
	$(call LINK_AS,-pie $(PROJECT_CPPFLAGS) $(PROJECT_CFLAGS) -isystem $(CAPSTONE)/include \
		$(shell grep -rl '<capstone/' src)) $(PROGRAM_LIBS) $(ENGINE_LIBS) \
		-Wl,-rpath,$(CAPSTONE)/lib:$(CAPSTONE)/lib/$(TRIPLET)

test-gvisor:
	@.ci/install-packages build apps test gvisor
	@$(MAKE) $(SUBMAKE_FLAGS) test-e2e E2E_TESTS=tests/gvisor

test-matrix:
	@$(MAKE) --no-print-directory test JDKS="$(MATRIX)"

# Only the tests that run on each JDK in turn.
$(MATRIX:%=test-jdk-%): test-jdk-%:
	@$(MAKE) --no-print-directory test JDKS=$* E2E_TESTS="tests/e2e -k jdk-$*"

test-releases:
	@$(MAKE) --no-print-directory test JDKS="$(OTHER_RELEASES)" \
		E2E_TESTS="$(call e2e_files,$(RELEASE_TESTS)) -k 'not Xcomp'"

# A slowed sampler comes too late for the tests of a profile's shares.
test-sanitizers:
	@$(MAKE) --no-print-directory test BUILD=$(BUILD)/sanitizers APPS=$(APPS) \
		CFLAGS="$(SANITIZER_CFLAGS) -fsanitize=address,undefined" \
		E2E_TESTS="$(E2E_TESTS) --ignore=$(call e2e_files,sample_shares)"

test-races:
	@$(MAKE) --no-print-directory test BUILD=$(BUILD)/races APPS=$(APPS) \
		CFLAGS="$(SANITIZER_CFLAGS) -fsanitize=thread" \
		E2E_TESTS="$(call e2e_files,$(THREADED_TESTS))"

test-peers:
	@.ci/install-packages build apps test peers unpack
	@test -d '$(VISUALVM)/usr/share/visualvm' || .ci/unpack-debian bookworm '$(VISUALVM)' visualvm
	@$(MAKE) $(SUBMAKE_FLAGS) test-e2e E2E_TESTS=tests/peers

test-differential:
	@.ci/install-packages build apps test
	@.ci/install-jdks $(JHSDB_PEERS)
	@$(MAKE) $(SUBMAKE_FLAGS) test-e2e JDKS="$(JHSDB_PEERS)" E2E_TESTS=tests/differential

# The tests are under the GPL, so they stay in the cache.
test-openjdk:
	@.ci/install-packages build apps test unpack
	@.ci/install-jdks $(OPENJDK_JDK)
	@test -d '$(OPENJDK_TESTS)' || { \
		.ci/unpack-debian --source $(OPENJDK_SUITE) '$(OPENJDK_TESTS).part' openjdk-$(OPENJDK) \
			test/hotspot/jtreg/serviceability/sa test/jdk/sun/tools/jhsdb test/lib && \
		mv '$(OPENJDK_TESTS).part' '$(OPENJDK_TESTS)'; }
	@$(MAKE) $(SUBMAKE_FLAGS) --silent all
	JHSDB_JDKS=$(OPENJDK_JDK) JHSDB_OPENJDK_TESTS='$(OPENJDK_TESTS)' $(HARNESS) -m pytest \
		tests/openjdk $(PYTEST_FLAGS)

test-formats:
	@.ci/install-packages build apps test
	@$(MAKE) $(SUBMAKE_FLAGS) test-e2e E2E_TESTS=tests/formats

test-packaging:
	@.ci/install-packages build apps test deb packaging
	@$(MAKE) $(SUBMAKE_FLAGS) --silent static check-abi
	@$(MAKE) $(SUBMAKE_FLAGS) test-e2e E2E_TESTS=tests/packaging

test-static:
	@$(MAKE) $(SUBMAKE_FLAGS) --silent static
	@JHSDB_PROGRAM=$(IN_EMPTY_ROOT) $(MAKE) --no-print-directory test \
		E2E_TESTS="$(call e2e_files,$(STATIC_TESTS)) -k 'not core'"

unit-tests: $(UNIT_TESTS)

test-unit: $(UNIT_TESTS)
	@set -e; for test in $^; do $$test; done
	@$(HARNESS) -m pytest tests/unit

test-programs: all testapps $(addprefix $(BUILD)/,stops walk-totals library-client)

test-e2e: test-programs
	JHSDB_JDKS="$(JDKS)" $(HARNESS) -m pytest $(E2E_TESTS) -n $(JOBS) --dist loadfile $(PYTEST_FLAGS)

$(UNIT_TESTS): %: %.o $(ENGINE)
	$(LINK) -lcmocka
$(BUILD)/tests/unit/test_vmstructs: PROJECT_LDFLAGS += -rdynamic

$(BUILD)/walk-totals: $(BUILD)/tests/heap/walk_totals.o $(ENGINE)
	$(LINK)

$(BUILD)/library-client: $(BUILD)/tests/library/client.o $(LIBRARY)
	$(call LINK_AS,-pie) $(LIBRARY) -Wl,-rpath,'$$ORIGIN'

-include $(UNIT_TESTS:=.d) $(BUILD)/tests/heap/walk_totals.d $(BUILD)/tests/library/client.d
