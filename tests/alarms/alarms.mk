# The findings about real servers, and about healthy JVMs. docs/testing.md describes them.
ALARMS_JDKS ?= 17 25
SERVER_JARS := $(patsubst %,/usr/share/java/%.jar,tomcat10-embed-core tomcat10-annotations-api \
	HikariCP h2 zookeeper slf4j-nop)

.PHONY: false-alarms test-servers

# The jars' manifests name optional jars, and their classes optional annotations.
$(APPS)/servers.classpath: $(wildcard testapps/servers/*.java) $(APPS)/classes.stamp
	echo $(SERVER_JARS) | tr ' ' : >$@
	$(JAVAC) --release 11 -g -Xlint:all,-path,-classfile -Werror -cp $(APPS)/classes:$$(cat $@) \
		-d $(APPS)/servers $(filter %.java,$^)

test-servers:
	@.ci/install-packages build apps test servers
	@$(MAKE) $(SUBMAKE_FLAGS) --silent $(APPS)/servers.classpath
	@$(MAKE) $(SUBMAKE_FLAGS) test-e2e E2E_TESTS=tests/alarms

false-alarms:
	@.ci/install-packages build apps servers
	@.ci/install-jdks $(ALARMS_JDKS)
	@$(MAKE) $(SUBMAKE_FLAGS) --silent all testapps $(APPS)/servers.classpath
	@JHSDB_JDKS="$(ALARMS_JDKS)" $(HARNESS) tests/alarms/campaign.py $(ALARMS_FLAGS)
