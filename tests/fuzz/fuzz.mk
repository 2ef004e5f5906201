# libFuzzer targets: each C file here is one. They need clang, so they have a build of their own.
FUZZ_CC ?= clang
FUZZERS ?= $(basename $(notdir $(wildcard tests/fuzz/*.c)))
# A count of runs and not a time, so that a slow machine does the same work.
FUZZ_FLAGS ?= -seed=1 -runs=$(RUN_COUNT)
RUN_COUNT := 50000
# Each of its runs builds a whole dominator tree.
run-fuzzer-hprof: RUN_COUNT := 5000

FUZZ_CFLAGS := -O1 -g -fno-omit-frame-pointer -fsanitize=fuzzer-no-link,address,undefined \
	-fno-sanitize-recover=all
FUZZ_LIMITS := -timeout=10 -rss_limit_mb=1024 -malloc_limit_mb=128
FUZZ_PROGRAMS := $(FUZZERS:%=$(BUILD)/tests/fuzz/%)
FUZZ_RUNS := $(FUZZERS:%=run-fuzzer-%)

.PHONY: fuzz $(FUZZ_RUNS)

fuzz:
	@.ci/install-packages build fuzz
	@$(MAKE) $(SUBMAKE_FLAGS) --silent $(FUZZ_RUNS) BUILD=$(BUILD)/fuzz CC=$(FUZZ_CC) \
		CFLAGS="$(FUZZ_CFLAGS)"

$(FUZZ_PROGRAMS): %: %.o $(ENGINE)
	$(LINK) -fsanitize=fuzzer

-include $(FUZZ_PROGRAMS:=.d)

# Mutation alone would seldom find a valid header, so the file formats start from seeds.
run-fuzzer-elf_file: $(BUILD)/seeds/elf_file/gnu.so $(BUILD)/seeds/elf_file/sysv.so
run-fuzzer-core_dump: $(BUILD)/seeds/core_dump/x86_64
run-fuzzer-hs_err: $(BUILD)/seeds/hs_err/json
run-fuzzer-hprof: $(BUILD)/seeds/hprof/0

$(BUILD)/seeds/elf_file/%.so: src/base/error.c
	mkdir -p $(@D)
	$(CC) $(PROJECT_CPPFLAGS) -shared -fPIC -nostdlib -o $@ $< \
		-Wl,--build-id,--hash-style=$*,-z,noseparate-code

$(BUILD)/seeds/core_dump/x86_64: tests/fuzz/seed_cores.py $(BUILD)/seeds/elf_file/gnu.so
	mkdir -p $(@D)
	$(PYTHON) $< $(@D) $(lastword $^)

$(BUILD)/seeds/hs_err/json: tests/fuzz/seed_reports.py $(BUILD)/seeds/elf_file/gnu.so
	mkdir -p $(@D)
	$(PYTHON) $< $(@D) $(lastword $^)

$(BUILD)/seeds/hprof/0: tests/fuzz/seed_dumps.py tests/harness/made_hprof.py
	mkdir -p $(@D)
	PYTHONPATH=tests $(PYTHON) $< $(@D)

# FUZZ_CORPUS names a folder in which to keep what was learnt, for the next run.
$(FUZZ_RUNS): run-fuzzer-%: $(BUILD)/tests/fuzz/%
	corpus=$(or $(FUZZ_CORPUS),$(BUILD)/corpus)/$*; \
	$(if $(FUZZ_CORPUS),,rm -rf $$corpus;) mkdir -p $$corpus $(BUILD)/seeds/$*; \
	$< $(FUZZ_LIMITS) $(FUZZ_FLAGS) -artifact_prefix=$<- $$corpus $(BUILD)/seeds/$* 2>$<.log || \
		{ tail -n 80 $<.log; exit 1; }
	echo "$*: $$(tail -n 1 $<.log)"
