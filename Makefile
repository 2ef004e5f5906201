BUILD ?= build
CFLAGS ?= -O2 -g

PROJECT_CPPFLAGS := -D_GNU_SOURCE -Isrc
PROJECT_CFLAGS := -std=gnu11 -pthread -fvisibility=hidden -Werror -Wall -Wextra -Wconversion \
	-Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wundef -Wwrite-strings
ENGINE_LIBS := -ldw -lelf -lunwind-ptrace -lunwind-generic -liberty -llzma
PROGRAM_LIBS := -lyajl -lreadline

SOURCES := $(wildcard src/*/*.c)
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)

$(BUILD)/jhsdb-c: $(OBJECTS)
	$(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(PROGRAM_LIBS) $(ENGINE_LIBS)

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CPPFLAGS) $(CPPFLAGS) $(PROJECT_CFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

-include $(OBJECTS:.o=.d)
