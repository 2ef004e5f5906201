# How often a stack is whole when a busy JVM is stopped. docs/testing.md describes it.
ACCURACY_JDKS ?= 8 11 17 21 25
STOPS_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/accuracy/*.c))
WATCHED := process_open thread_sample_take sample_walk sample_walk_twice record_stack record_below

.PHONY: accuracy

$(BUILD)/stops: $(STOPS_OBJECTS) $(ENGINE)
	$(LINK) $(foreach name,$(WATCHED),-Xlinker --wrap=$(name))

-include $(STOPS_OBJECTS:.o=.d)

accuracy:
	@.ci/install-packages build apps bench
	@.ci/install-jdks $(ACCURACY_JDKS)
	@$(MAKE) $(SUBMAKE_FLAGS) --silent testapps $(BUILD)/stops
	@JHSDB_JDKS="$(ACCURACY_JDKS)" $(HARNESS) tests/accuracy/measure.py $(ACCURACY_FLAGS)
