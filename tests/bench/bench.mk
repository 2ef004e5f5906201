# The benchmarks. docs/testing.md describes them.
BENCH_PARTS := $(addprefix bench-,modes findpc cores unpacking virtual sample engines heap pauses retention scale findings eval memory watch commands)
bench-modes: FLAGS = $(MODES_BENCH_FLAGS)
bench-findpc: FLAGS = $(FINDPC_BENCH_FLAGS)
bench-cores: FLAGS = $(CORE_BENCH_FLAGS)
bench-unpacking: FLAGS = $(UNPACKING_BENCH_FLAGS)
bench-virtual: FLAGS = $(VIRTUAL_BENCH_FLAGS)
bench-sample bench-soak: FLAGS = $(SAMPLE_BENCH_FLAGS)
bench-engines: FLAGS = $(ENGINES_BENCH_FLAGS)
bench-heap: FLAGS = $(HEAP_BENCH_FLAGS)
bench-pauses: FLAGS = $(PAUSES_BENCH_FLAGS)
bench-retention: FLAGS = $(RETENTION_BENCH_FLAGS)
bench-scale: FLAGS = $(SCALE_BENCH_FLAGS)
bench-eval: FLAGS = $(EVAL_BENCH_FLAGS)
bench-memory: FLAGS = $(MEMORY_BENCH_FLAGS)
bench-watch: FLAGS = $(WATCH_BENCH_FLAGS)
bench-commands: FLAGS = $(COMMANDS_BENCH_FLAGS)
bench-findings: FLAGS = $(FINDINGS_BENCH_FLAGS)

.PHONY: bench bench-programs bench-spark bench-servers $(BENCH_PARTS) bench-soak

$(BUILD)/floor: tests/bench/floor.c
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CPPFLAGS) $(PROJECT_CFLAGS) $(CFLAGS) -o $@ $<

bench-programs:
	@.ci/install-packages build apps bench
	@$(MAKE) $(SUBMAKE_FLAGS) --silent all testapps $(BUILD)/floor

bench: bench-programs
	@$(HARNESS) tests/bench/bench.py $(BENCH_FLAGS)
	@$(MAKE) --no-print-directory -j1 $(BENCH_PARTS)

$(BENCH_PARTS) bench-soak: bench-programs
	@$(if $(filter bench-virtual bench-engines bench-scale,$@),.ci/install-jdks 25)
	@$(NAMESPACE) env $(HARNESS) tests/bench/$(@:bench-%=%).py $(FLAGS)

# `list` is to meet only the benchmark's own JVMs.
bench-commands: NAMESPACE := unshare $(if $(filter 0,$(shell id -u)),,--map-root-user) \
	--pid --fork --kill-child --mount-proc
bench-commands: bench-spark

bench-spark: bench-programs
	@.ci/install-spark
	@$(MAKE) $(SUBMAKE_FLAGS) --silent $(APPS)/incidents/spark.classpath

bench-retention: bench-servers

bench-servers: bench-programs
	@.ci/install-packages servers
	@$(MAKE) $(SUBMAKE_FLAGS) --silent $(APPS)/servers.classpath
