# docs/install.md and docs/testing.md describe the targets.
BUILD ?= build
CFLAGS ?= -O2 -g
JOBS := $(shell nproc)
VERSION := $(shell sed -n 's/.*define JHSDB_VERSION "\(.*\)"/\1/p' include/jhsdb/jhsdb.h)
# Asked once, and only when needed, since a goal may first have to install the compiler.
TRIPLET = $(eval TRIPLET := $(shell $(CC) -dumpmachine))$(TRIPLET)

WARNINGS := -Werror -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wvla -Wundef -Wwrite-strings
# _FORTIFY_SOURCE needs optimisation, hides calls from the sanitizers, and may be the caller's own.
FORTIFY := $(if $(filter-out -O0,$(lastword $(filter -O%,$(CFLAGS)))),-D_FORTIFY_SOURCE=2)
ifneq ($(findstring _FORTIFY_SOURCE,$(CPPFLAGS) $(CFLAGS))$(findstring -fsanitize,$(CFLAGS)),)
FORTIFY :=
endif
HARDENING = -fPIC -fstack-protector-strong $(FORTIFY) \
	$(if $(filter x86_64%,$(TRIPLET)),-fcf-protection -fstack-clash-protection) \
	$(if $(filter aarch64%,$(TRIPLET)),-mbranch-protection=standard)

GENERATED := $(BUILD)/generated
PROJECT_CPPFLAGS := -D_GNU_SOURCE -Iinclude -Isrc -isystem $(GENERATED)
PROJECT_CFLAGS = -std=gnu11 -pthread -fvisibility=hidden $(HARDENING) $(WARNINGS)
PROJECT_LDFLAGS := -pthread -Wl,-z,relro,-z,now,-z,noexecstack,--as-needed
ENGINE_LIBS := -ldw -lelf -lunwind-ptrace -lunwind-generic -liberty -lprotobuf-c -llzma -lz -lm
PROGRAM_LIBS := -lyajl -lreadline
LINK_AS = $(CC) $1 $(PROJECT_LDFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o %.a,$^)
LINK = $(call LINK_AS,-pie) $(PROGRAM_LIBS) $(ENGINE_LIBS)

SOURCES := $(wildcard src/*/*.c src/*/*/*.c)
PROTOCOLS := $(addprefix $(GENERATED)/,pprof.pb-c snapshot.pb-c)
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(PROTOCOLS:=.o)
API_OBJECTS := $(filter $(BUILD)/src/api/%,$(OBJECTS))
CLI_OBJECTS := $(filter $(BUILD)/src/cli/% $(BUILD)/src/commands/%,$(OBJECTS))
# The program and the library both link this archive, and each takes only what it can reach.
ENGINE := $(BUILD)/engine.a
# Its number changes only if a program built against an earlier release would break.
SONAME := libjhsdb.so.1
LIBRARY := $(BUILD)/$(SONAME)

.PHONY: all clean demo
.DELETE_ON_ERROR:

all: $(BUILD)/jhsdb-c $(LIBRARY)

$(BUILD)/jhsdb-c: $(CLI_OBJECTS) $(ENGINE)
	$(LINK)

$(LIBRARY): $(API_OBJECTS) $(ENGINE) src/api/exports.map
	$(call LINK_AS,-shared) -Wl,-soname,$(SONAME),--version-script,src/api/exports.map $(ENGINE_LIBS)

$(ENGINE): $(filter-out $(API_OBJECTS) $(CLI_OBJECTS),$(OBJECTS))
	$(RM) $@
	$(AR) qcs $@ $^

$(BUILD)/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CPPFLAGS) $(CPPFLAGS) $(PROJECT_CFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

vpath %.proto src/render src/target/snapshot
$(GENERATED)/%.pb-c.c $(GENERATED)/%.pb-c.h: %.proto
	@mkdir -p $(@D)
	protoc-c --proto_path=$(<D) --c_out=$(@D) $<

$(PROTOCOLS:=.o): %.o: %.c Makefile
	$(CC) $(CPPFLAGS) -fvisibility=hidden $(HARDENING) $(CFLAGS) -c -o $@ $<

# They are system headers, which the compiler leaves out of the dependencies.
$(OBJECTS): $(PROTOCOLS:=.h)
$(filter $(BUILD)/src/render/html/%,$(OBJECTS)): $(wildcard $(addprefix src/render/html/*.,html css js))

-include $(OBJECTS:.o=.d)

clean:
	rm -rf $(BUILD)

# Targets that install packages build in a second make, which sees what they installed.
SUBMAKE_FLAGS := --no-print-directory -j$(JOBS)

demo:
	@.ci/install-packages build apps
	@$(MAKE) $(SUBMAKE_FLAGS) --silent all testapps
	@testapps/demo $(BUILD)/jhsdb-c $(APPS)

include packaging/packaging.mk
include testapps/testapps.mk
include tests/tests.mk
include tests/accuracy/accuracy.mk
include tests/alarms/alarms.mk
include tests/bench/bench.mk
include tests/fuzz/fuzz.mk
include tests/guest/guest.mk
include tests/incidents/incidents.mk
include .ci/lint.mk
