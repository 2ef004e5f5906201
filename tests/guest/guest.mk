# AArch64: a cross build, and the tests in an emulated machine. docs/testing.md describes them.
GUEST ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/jhsdb-c/aarch64
CROSS_BUILD := $(BUILD)/aarch64
SYSROOT := $(GUEST)/root
# Debian's cross compiler would otherwise prefer its own suite's libc to the sysroot's.
CROSS_CC := aarch64-linux-gnu-gcc --sysroot=$(SYSROOT) -B$(SYSROOT)/usr/lib/aarch64-linux-gnu \
	-isystem $(SYSROOT)/usr/include/aarch64-linux-gnu -isystem $(SYSROOT)/usr/include

.PHONY: aarch64

aarch64:
	@.ci/install-packages build apps unpack guest
	@tests/guest/build-image $(GUEST)
	@$(MAKE) $(SUBMAKE_FLAGS) --silent BUILD=$(CROSS_BUILD) CC="$(CROSS_CC)" all testapps unit-tests
