# AArch64: a cross build, and the tests in emulated machines. docs/aarch64.md describes them.
GUEST ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/jhsdb-c/aarch64
GUEST_EFFORT ?= 0.2
# Which part of its files each of a guest's two machines takes.
GUEST_PARTS ?= 1/2 2/2
# The guest has no zsh or groff, and its 64 KiB kernel lets no one choose the next id.
# A crowd of virtual threads takes too long to start.
# The tests of a full disk need files that are larger than a page.
LEFT_OUT := completion help virtual_crowd whole_files wrapped_ids
# Emulation makes the start of a thread or of a profile too large a share of these.
TOO_SLOW := sample_engines.py::test_threads_are_followed_from_their_birth \
	sample_engines.py::test_threads_that_each_use_less_than_an_interval_are_all_sampled
# GUEST_BRIEF=1 is for CI. It keeps to files whose subject depends on the architecture, without the
# tests that are slowest to emulate.
ifdef GUEST_BRIEF
BRIEF_TESTS := aarch64_guest aarch64_signing aarch64_vectors accuracy annotate \
	awkward_unstoppable bad_targets blocked_io busy changing_target code_listings compiled_frames \
	core_crashes core_matches_live core_truncated crash_causes findpc_code findpc_data heap \
	heap_walks library locals locks malloc memory_parts method_entry misleading_state \
	native_jdk_debug_package native_leaves native_unwinding no_harm_from_debugger \
	no_harm_to_signals objects parked registers_and_search sample_engines sample_no_harm \
	sample_text scale sleepers snapshots stalls system_calls unwinding_stubs virtual_threads \
	virtual_unmounted vm_errors vm_hangs
LEFT_OUT += $(filter-out $(BRIEF_TESTS),$(patsubst tests/e2e/test_%.py,%,$(wildcard tests/e2e/test_*.py)))
TOO_SLOW += $(addprefix memory_parts.py::test_,thousands the_code_cache metaspace a_stripped \
	a_core_without a_jvm_that_keeps huge_pages a_snapshot a_baseline a_container the_stacks_of_ended \
	planted_amounts the_text_is a_kernel_core)
TOO_SLOW += $(addprefix malloc.py::test_,tunables a_main_arena another_caller chunks_of_various \
	untouched_streams a_library fragmentation a_busy a_c_library)
TOO_SLOW += heap_walks.py::test_every_walk heap_walks.py::test_core_gives_the_live_answers \
	locals.py::test_virtual_threads_and_constant_collections \
	unwinding_stubs.py::test_the_frames_above_the_stub_stay_the_same \
	virtual_unmounted.py::test_threads_that_change_carriers
endif
CROSS_BUILD := $(BUILD)/aarch64
SYSROOT := '$(GUEST)/root'
# Debian's cross compiler would otherwise prefer its own suite's libc to the sysroot's.
CROSS_CC := aarch64-linux-gnu-gcc --sysroot=$(SYSROOT) -B$(SYSROOT)/usr/lib/aarch64-linux-gnu \
	-isystem $(SYSROOT)/usr/include/aarch64-linux-gnu -isystem $(SYSROOT)/usr/include

ALL_GUESTS := 17 21 25 8 any 4k 64k sve static cross
GUESTS ?= $(ALL_GUESTS)
GUEST_RUNS := $(addprefix guest-,$(filter-out cross,$(ALL_GUESTS)))

# A machine is named for its page size in KiB and its processor's features.
MACHINE_8 := 16
MACHINE_21 := 16
MACHINE_4k := 4-signs
MACHINE_64k := 64
MACHINE_sve := 16-signs-sve
machine_of = $(or $(MACHINE_$1),16-signs)
PAGE_SIZES = $(sort $(foreach each,$(GUESTS),$(firstword $(subst -, ,$(call machine_of,$(each))))))

files_of = $(call e2e_files,aarch64_guest $1)
$(GUEST_RUNS): JDKS := system
guest-17: SELECTION := -k jdk-system
guest-any: SELECTION := -k 'not jdk-system or guest'
guest-25: JDKS := 25
guest-25: JAVA_FLAGS := -XX:UseBranchProtection=pac-ret
guest-25: SELECTION := -k jdk-25
guest-21: JDKS := 21
guest-21: SELECTION := -k 'jdk-21 or signing'
guest-8: JDKS := 8
guest-8: E2E_TESTS := $(call files_of,parked compiled_frames busy core_matches_live)
guest-4k guest-64k: E2E_TESTS := $(call files_of,core_matches_live core_truncated)
guest-8 guest-4k guest-64k: SELECTION := -k 'not gcore'
guest-sve: JDKS := 25
guest-sve: E2E_TESTS := $(call files_of,aarch64_vectors busy)
guest-sve: SELECTION := -k 'guest or vectors or default'
guest-static: PROGRAM := JHSDB_PROGRAM=$(IN_EMPTY_ROOT)
guest-static: E2E_TESTS := $(call files_of,$(if $(GUEST_BRIEF),parked,$(STATIC_TESTS)))
guest-static: SELECTION := -k '$(if $(GUEST_BRIEF),guest or default,not core)'

IN_GUEST = JHSDB_GUEST='$(GUEST)' tests/guest/run --share $(BUILD)
GUEST_HALVES := $(GUEST_RUNS:=.1) $(GUEST_RUNS:=.2)

.PHONY: aarch64 test-aarch64 $(GUEST_RUNS) $(GUEST_HALVES) guest-cross

aarch64:
	@.ci/install-packages build apps unpack guest
	@tests/guest/build-image '$(GUEST)' $(PAGE_SIZES)
	@$(MAKE) $(SUBMAKE_FLAGS) --silent BUILD=$(CROSS_BUILD) CC="$(CROSS_CC)" test-programs \
		unit-tests $(CROSS_BUILD)/jhsdb-c-static

test-aarch64: aarch64
	@.ci/install-packages test
	@$(MAKE) $(SUBMAKE_FLAGS) --silent all testapps
	@$(MAKE) $(SUBMAKE_FLAGS) --keep-going --output-sync $(GUESTS:%=guest-%)

# Two machines of one processor do more than one of two, whose processors wait for each other.
$(GUEST_RUNS): %: %.1 %.2
$(GUEST_HALVES): MACHINE = $(call machine_of,$(basename $*))
$(GUEST_HALVES): guest-%:
	$(IN_GUEST) --cpus 1 --machine $(MACHINE) env JHSDB_MACHINE=$(MACHINE) JHSDB_JDKS=$(JDKS) \
		JHSDB_JAVA_FLAGS=$(JAVA_FLAGS) JHSDB_BUILD=$(CROSS_BUILD) JHSDB_EFFORT=$(GUEST_EFFORT) \
		JHSDB_PART=$(word $(subst .,,$(suffix $*)),$(GUEST_PARTS)) JHSDB_TIMEOUT=300 $(PROGRAM) \
		PYTHONPATH=tests python3 -m pytest -p no:cacheprovider -p no:xdist $(E2E_TESTS) \
		$(LEFT_OUT:%=--ignore tests/e2e/test_%.py) $(TOO_SLOW:%=--deselect e2e/test_%) \
		$(SELECTION) $(PYTEST_FLAGS)

guest-cross:
	$(IN_GUEST) sh -ec 'for test; do $$test; done' - $(UNIT_TESTS:$(BUILD)/%=$(CROSS_BUILD)/%)
	JHSDB_GUEST='$(GUEST)' $(HARNESS) -m pytest tests/cross
