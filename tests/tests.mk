# The tests on this machine's own architecture. docs/testing.md describes them.
# Debian's Python, because it is the one that sees Debian's pytest.
PYTHON ?= /usr/bin/python3
JDKS ?= system
MATRIX := 8 11 17 21 25 26 27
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
E2E_TESTS ?= tests/e2e

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))
SANITIZER_CFLAGS := -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined \
	-fno-sanitize-recover=all
HARNESS = JHSDB_BUILD=$(BUILD) JHSDB_APPS=$(APPS) PYTHONPATH=tests $(PYTHON)

.PHONY: test test-matrix test-releases test-sanitizers test-peers test-differential \
	test-packaging test-static test-programs test-unit test-e2e unit-tests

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

test-packaging:
	@.ci/install-packages build apps test deb packaging
	@$(MAKE) $(SUBMAKE_FLAGS) --silent static check-abi
	@$(MAKE) $(SUBMAKE_FLAGS) test-e2e E2E_TESTS=tests/packaging

test-static:
	@$(MAKE) $(SUBMAKE_FLAGS) --silent static
	@JHSDB_PROGRAM=$(IN_EMPTY_ROOT) $(MAKE) --no-print-directory test \
		E2E_TESTS="$(STATIC_TESTS:%=tests/e2e/test_%.py) -k 'not core'"

unit-tests: $(UNIT_TESTS)

test-unit: $(UNIT_TESTS)
	@set -e; for test in $^; do $$test; done

test-programs: all testapps $(addprefix $(BUILD)/,stops census library-client)

test-e2e: test-programs
	JHSDB_JDKS="$(JDKS)" $(HARNESS) -m pytest $(E2E_TESTS) -n $(JOBS) --dist loadfile $(PYTEST_FLAGS)

$(UNIT_TESTS): %: %.o $(ENGINE)
	$(LINK) -lcmocka

$(BUILD)/census: $(BUILD)/tests/heap/census.o $(ENGINE)
	$(LINK)

$(BUILD)/library-client: $(BUILD)/tests/library/client.o $(LIBRARY)
	$(call LINK_AS,-pie) $(LIBRARY) -Wl,-rpath,'$$ORIGIN'

-include $(UNIT_TESTS:=.d) $(BUILD)/tests/heap/census.d $(BUILD)/tests/library/client.d
