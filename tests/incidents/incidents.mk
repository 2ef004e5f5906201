# The trial of diagnose on staged incidents. docs/testing.md describes it.
# Each folder of testapps/incidents is compiled by itself, against the jars in JARS_<folder>.
INCIDENT_APPS := $(patsubst testapps/%/,$(APPS)/%.classpath,$(wildcard testapps/incidents/*/))
JARS_tomcat = $(SERVER_JARS) /usr/share/java/log4j-1.2.jar
JARS_zookeeper = $(SERVER_JARS)
JARS_netty = $(patsubst %,/usr/share/java/netty-%.jar,buffer codec common resolver transport) \
	/usr/share/java/jctools-core.jar
JARS_spark = $(wildcard $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/jhsdb-c/spark/pyspark/jars/*.jar)
# Some of the services run on JDK 8.
RELEASE_services = 8

.PHONY: incidents

$(foreach apps,$(INCIDENT_APPS),$(eval \
	$(apps): $(wildcard $(apps:$(APPS)/%.classpath=testapps/%)/*.java)))

$(APPS)/incidents/%.classpath: $(APPS)/classes.stamp
	$(JAVAC) --release $(or $(RELEASE_$*),11) -g -proc:none -Werror \
		-Xlint:all,-path,-classfile,-options -d $(APPS)/incidents/$* \
		-cp "$$(echo $(APPS)/classes $(JARS_$*) | tr ' ' :)" $(filter %.java,$^)
	echo $(abspath $(APPS)/incidents/$*) $(JARS_$*) | tr ' ' : >$@

incidents:
	@.ci/install-packages build apps servers incidents
	@.ci/install-jdks 8 21 25
	@.ci/install-spark
	@$(MAKE) $(SUBMAKE_FLAGS) --silent all testapps $(APPS)/servers.classpath $(INCIDENT_APPS)
	@$(HARNESS) tests/incidents/trial.py $(INCIDENTS_FLAGS)
