# AArch64: a cross build, and the tests in an emulated machine. docs/testing.md describes them.
GUEST ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/jhsdb-c/aarch64
CROSS_BUILD := $(BUILD)/aarch64
SYSROOT := $(GUEST)/root
# Debian's cross compiler would otherwise prefer its own suite's libc to the sysroot's.
CROSS_CC := aarch64-linux-gnu-gcc --sysroot=$(SYSROOT) -B$(SYSROOT)/usr/lib/aarch64-linux-gnu \
	-isystem $(SYSROOT)/usr/include/aarch64-linux-gnu -isystem $(SYSROOT)/usr/include

.PHONY: aarch64

aarch64:
	@.ci/install-packages build apps unpack guest
	@tests/guest/build-image $(GUEST)
	@$(MAKE) $(SUBMAKE_FLAGS) --silent BUILD=$(CROSS_BUILD) CC="$(CROSS_CC)" all testapps unit-tests

# One machine for each JDK. Between them they have every page size, and processors with and without
# signed return addresses and SVE. The longest comes first.
GUEST_RUNS := 17 25 21 8 sve
WITHOUT_SIGNING := --cpu neoverse-n1
guest-17: TESTS = JHSDB_JDKS=system $(PYTEST)
guest-25: MACHINE := --page-kib 4
guest-25: TESTS = JHSDB_JDKS=25 JHSDB_JAVA_FLAGS=-XX:UseBranchProtection=pac-ret $(PYTEST) -k jdk-25
guest-21: MACHINE := --page-kib 16 $(WITHOUT_SIGNING)
guest-21: TESTS = JHSDB_JDKS=21 $(PYTEST) -k 'jdk-21 or signing'
guest-8: MACHINE := $(WITHOUT_SIGNING)
guest-8: E2E_TESTS := $(STACK_TESTS:%=tests/e2e/test_%.py)
guest-8: TESTS = JHSDB_JDKS=8 $(PYTEST)
guest-sve: MACHINE := --cpu max,pauth-impdef=on
guest-sve: E2E_TESTS := tests/e2e/test_aarch64_vectors.py tests/e2e/test_compiled_frames.py
guest-sve: TESTS = JHSDB_JDKS=25 $(PYTEST) -k 'not C1 and not tier'

STACK_TESTS := parked compiled_frames busy core_matches_live
GUEST_EFFORT ?= 0.2
PYTEST = JHSDB_BUILD=$(CROSS_BUILD) JHSDB_EFFORT=$(GUEST_EFFORT) JHSDB_TIMEOUT=300 PYTHONPATH=tests \
	python3 -m pytest -p no:cacheprovider -p no:xdist $(E2E_TESTS) $(PYTEST_FLAGS)
IN_GUEST = JHSDB_GUEST=$(GUEST) tests/guest/run --share $(BUILD)

.PHONY: test-aarch64 $(GUEST_RUNS:%=guest-%) guest-cross

test-aarch64: aarch64
	@.ci/install-packages test
	@$(MAKE) $(SUBMAKE_FLAGS) --silent all testapps
	@$(MAKE) $(SUBMAKE_FLAGS) --keep-going --output-sync $(GUEST_RUNS:%=guest-%) guest-cross

# Two machines of one processor do more than one of two, whose processors wait for each other.
$(GUEST_RUNS:%=guest-%):
	$(IN_GUEST) --cpus 1 $(MACHINE) env $(TESTS)

guest-cross:
	$(IN_GUEST) --cpus 1 sh -ec 'for test; do $$test; done' - $(UNIT_TESTS:$(BUILD)/%=$(CROSS_BUILD)/%)
	JHSDB_GUEST=$(GUEST) $(HARNESS) -m pytest tests/cross
