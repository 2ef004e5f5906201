# The programs that the tests, the demo and the benchmark inspect. Sanitizers never apply to them.
APPS ?= $(BUILD)/testapps
JAVAC ?= javac
JDK_HOME = $(patsubst %/bin/javac,%,$(realpath $(shell command -v $(JAVAC))))

APP_CPPFLAGS = -D_GNU_SOURCE -isystem $(JDK_HOME)/include -isystem $(JDK_HOME)/include/linux \
	-isystem $(APPS)/include
# Every C function keeps a frame of its own, and none keeps a frame pointer.
APP_CFLAGS := -std=gnu11 -O1 -g -fomit-frame-pointer -fno-inline -fno-optimize-sibling-calls \
	$(WARNINGS) -Wno-unused-parameter
APP_PROGRAM = $(CC) $(APP_CPPFLAGS) $(APP_CFLAGS) -o $@ $(filter %.c,$^)
APP_LIBRARY = $(APP_PROGRAM) -shared -fPIC

.PHONY: testapps
testapps: $(addprefix $(APPS)/,classes.stamp libtestapps.so libcodelog.so libmallocs.so other-jvm/libjvm.so \
	allow-ptrace no-guard-regions refuse-calls plain-file-system other-tracer)

# The "options" warning only says that release 8 is old.
$(APPS)/classes.stamp: $(wildcard testapps/java/testapps/*.java testapps/java/org/*/*/*.java) | $(APPS)
	$(JAVAC) --release 8 -g -Xlint:all,-options -Werror -d $(APPS)/classes -h $(APPS)/include $^
	@touch $@

$(APPS)/libtestapps.so: $(wildcard testapps/jni/*) $(APPS)/classes.stamp
	$(APP_LIBRARY)

$(APPS)/libcodelog.so: testapps/tools/code_log.c | $(APPS)
	$(APP_LIBRARY)

# Its constants share a segment with its code, as they do by default on AArch64.
$(APPS)/libmallocs.so: testapps/tools/mallocs.c $(APPS)/classes.stamp
	$(APP_LIBRARY) -nostdlib -Wl,-z,noseparate-code

$(APPS)/other-jvm/libjvm.so: testapps/tools/other_jvm.c
	@mkdir -p $(@D)
	$(APP_LIBRARY)

$(APPS)/allow-ptrace: testapps/tools/allow_ptrace.c | $(APPS)
	$(APP_PROGRAM)

$(APPS)/no-guard-regions: testapps/tools/no_guard_regions.c testapps/tools/filtered.h | $(APPS)
	$(APP_PROGRAM)

$(APPS)/refuse-calls: testapps/tools/refuse_calls.c testapps/tools/filtered.h | $(APPS)
	$(APP_PROGRAM)

$(APPS)/plain-file-system: testapps/tools/plain_file_system.c testapps/tools/filtered.h | $(APPS)
	$(APP_PROGRAM)

$(APPS)/other-tracer: testapps/tools/other_tracer.c | $(APPS)
	$(APP_PROGRAM)

$(APPS):
	@mkdir -p $@
