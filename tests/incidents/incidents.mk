# The trial of diagnose on staged incidents. docs/testing.md describes it.
# Each folder of testapps/incidents is compiled by itself, against the jars in JARS_<folder>.
INCIDENT_APPS := $(patsubst testapps/%/,$(APPS)/%.classpath,$(wildcard testapps/incidents/*/))
JARS_tomcat = $(SERVER_JARS) /usr/share/java/log4j-1.2.jar
JARS_zookeeper = $(SERVER_JARS)

.PHONY: incidents

$(foreach apps,$(INCIDENT_APPS),$(eval \
	$(apps): $(wildcard $(apps:$(APPS)/%.classpath=testapps/%)/*.java)))

$(APPS)/incidents/%.classpath: $(APPS)/classes.stamp
	$(JAVAC) --release 11 -g -Xlint:all,-path,-classfile -Werror -d $(APPS)/incidents/$* \
		-cp "$$(echo $(APPS)/classes $(JARS_$*) | tr ' ' :)" $(filter %.java,$^)
	echo $(abspath $(APPS)/incidents/$*) $(JARS_$*) | tr ' ' : >$@

incidents:
	@.ci/install-packages build apps servers incidents
	@$(MAKE) $(SUBMAKE_FLAGS) --silent all testapps $(APPS)/servers.classpath $(INCIDENT_APPS)
	@$(HARNESS) tests/incidents/trial.py $(INCIDENTS_FLAGS)
