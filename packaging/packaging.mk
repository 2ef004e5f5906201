# What users get: an installation, one static file or a Debian package. See docs/install.md.
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
STATIC := $(BUILD)/jhsdb-c-static
STATIC_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard packaging/static_*.c))
# Archives do not name the libraries that they need in turn.
STATIC_LIBS := $(PROGRAM_LIBS:-lyajl=-lyajl_s) -ltinfo -lcapstone $(ENGINE_LIBS) -lunwind \
	-larchive -lzstd -llz4 -lbz2 -lnettle

BIN = $(DESTDIR)$(PREFIX)/bin
INCLUDE = $(DESTDIR)$(PREFIX)/include
LIB = $(DESTDIR)$(LIBDIR)
SHARE = $(DESTDIR)$(PREFIX)/share
UNITS = $(DESTDIR)$(PREFIX)/lib/systemd/system
ZSH_FUNCTIONS ?= zsh/site-functions
# pkg-config takes a bare space as the end of a path.
FOR_PKG_CONFIG = $(subst $() ,\ ,$1)
# Only root can rebuild the loader's cache, and a staged tree is not in it.
LDCONFIG = $(if $(DESTDIR)$(filter-out 0,$(shell id -u)),,/sbin/ldconfig)

.PHONY: install uninstall static deb absolute-paths missing-packages check-abi record-abi

# Not every shell expands the ~ in PREFIX=~/.local, and pkg-config needs whole paths.
absolute-paths:
	$(if $(filter-out /%,$(firstword $(PREFIX)) $(firstword $(LIBDIR))), \
		$(error PREFIX and LIBDIR must begin with /; for ~, write $$HOME))

# The program writes its own man page. A cross build cannot be run, so a native one stands in.
IS_NATIVE = $(filter $(shell uname -m)-%,$(TRIPLET))
NATIVE_BUILD = $(BUILD)$(if $(IS_NATIVE),,/native)
$(BUILD)/jhsdb-c.1: docs/jhsdb-c.1.in $(BUILD)/jhsdb-c
	$(if $(IS_NATIVE),,$(MAKE) BUILD=$(NATIVE_BUILD) CC=cc AR=ar CFLAGS= CPPFLAGS= LDFLAGS= \
		$(NATIVE_BUILD)/jhsdb-c)
	$(NATIVE_BUILD)/jhsdb-c --man-page $< >$@

install: absolute-paths all $(BUILD)/jhsdb-c.1
	install -D -m 755 $(BUILD)/jhsdb-c "$(BIN)/jhsdb-c"
	install -D -m 644 $(LIBRARY) "$(LIB)/$(SONAME)"
	ln -sf $(SONAME) "$(LIB)/libjhsdb.so"
	install -D -m 644 include/jhsdb/jhsdb.h "$(INCLUDE)/jhsdb/jhsdb.h"
	printf '%s\n' "prefix=$(call FOR_PKG_CONFIG,$(PREFIX))" "libdir=$(call FOR_PKG_CONFIG,$(LIBDIR))" \
		"version=$(VERSION)" | cat - packaging/jhsdb.pc.in | \
		install -D -m 644 /dev/stdin "$(LIB)/pkgconfig/jhsdb.pc"
	install -D -m 644 $(BUILD)/jhsdb-c.1 "$(SHARE)/man/man1/jhsdb-c.1"
	install -D -m 644 packaging/jhsdb-c.bash "$(SHARE)/bash-completion/completions/jhsdb-c"
	install -D -m 644 packaging/jhsdb-c.zsh "$(SHARE)/$(ZSH_FUNCTIONS)/_jhsdb-c"
	install -D -m 644 -t "$(UNITS)" packaging/jhsdb-c-watch@.service
	install -D -m 644 -t "$(SHARE)/doc/jhsdb-c/examples" packaging/watch-sidecar.yaml
	install -D -m 644 -t "$(SHARE)/doc/jhsdb-c" README.md CHANGELOG.md CONTRIBUTING.md LICENSE
	install -D -m 644 -t "$(SHARE)/doc/jhsdb-c/docs" docs/*.md docs/*.png
	-$(LDCONFIG)

uninstall: absolute-paths
	$(RM) -r "$(BIN)/jhsdb-c" "$(LIB)/$(SONAME)" "$(LIB)/libjhsdb.so" "$(INCLUDE)/jhsdb" \
		"$(LIB)/pkgconfig/jhsdb.pc" "$(SHARE)/man/man1/jhsdb-c.1" "$(SHARE)/doc/jhsdb-c" \
		"$(SHARE)/bash-completion/completions/jhsdb-c" "$(SHARE)/$(ZSH_FUNCTIONS)/_jhsdb-c" \
		"$(UNITS)/jhsdb-c-watch@.service"
	-$(LDCONFIG)

# A prerequisite, and not a second make, so that these goals can be built together in parallel.
PACKAGE_GROUPS := $(filter static deb,$(MAKECMDGOALS))
ifneq ($(PACKAGE_GROUPS),)
$(OBJECTS) $(PROTOCOLS:=.h) $(PROTOCOLS:=.c) \
	$(STATIC_OBJECTS): | missing-packages
endif
missing-packages:
	@.ci/install-packages build $(PACKAGE_GROUPS)

static: $(STATIC)

# Not position-independent, as Debian's archives of libunwind are not.
$(STATIC): $(STATIC_OBJECTS) $(CLI_OBJECTS) $(ENGINE)
	$(call LINK_AS,-static) -Wl,--strip-debug,--wrap=dlopen,--wrap=__clone3 \
		-Wl,--start-group $(STATIC_LIBS) -Wl,--end-group

-include $(STATIC_OBJECTS:.o=.d)

deb: all
	MAKEFLAGS= packaging/build-deb $(BUILD) $(VERSION)

RELEASED_ABI ?= packaging/libjhsdb.abi

# Without private types, so that only what the header shows is promised.
$(BUILD)/libjhsdb.abi: $(LIBRARY)
	abidw --headers-dir include --drop-private-types --exported-interfaces-only --no-architecture \
		--no-corpus-path --no-comp-dir-path --no-show-locs --no-elf-needed --type-id-style hash \
		--out-file $@ $<
	@grep -q '<enumerator' $@ || { echo "$< has no debug information: build it with -g"; exit 1; }

check-abi: $(BUILD)/libjhsdb.abi
	abidiff "$(RELEASED_ABI)" $<

record-abi: $(BUILD)/libjhsdb.abi
	cp $< "$(RELEASED_ABI)"
