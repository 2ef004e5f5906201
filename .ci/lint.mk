# The formatters, linters and type checks.
APP_C_FILES := $(wildcard testapps/*/*.c)
PROJECT_C_FILES := $(SOURCES) $(wildcard packaging/*.c tests/*/*.c)
HEADERS := $(wildcard src/*/*.h src/*/*/*.h include/*/*.h tests/*/*.h testapps/*/*.h)
# With its default budget for each function, the analyser alone takes ten minutes of a processor.
TIDY = xargs -P $(JOBS) -I FILE clang-tidy --quiet FILE -- -std=gnu11 -fno-caret-diagnostics \
	-Xclang -analyzer-config -Xclang max-nodes=50000

.PHONY: lint

# Building the classes is javac's lint.
lint: $(APPS)/classes.stamp $(PROTOCOLS:=.h)
	clang-format --dry-run --Werror $(PROJECT_C_FILES) $(APP_C_FILES) $(HEADERS) testapps/*/*.cpp
	$(PYTHON) .ci/check_layers.py
	$(PYTHON) -m flake8 .ci tests
	$(PYTHON) -m mypy --strict --cache-dir $(BUILD)/mypy .ci/*.py tests/harness tests/bench/*.py \
		tests/incidents/*.py \
		tests/fuzz/*.py tests/accuracy/*.py tests/alarms/campaign.py
	NODE_PATH=/usr/share/nodejs eslint --format unix src/render/html/*.js
	tsc --allowJs --checkJs --noEmit --strict --target es2020 src/render/html/*.js
	shellcheck .ci/run .ci/install-* .ci/unpack-debian testapps/demo packaging/build-deb \
		packaging/jhsdb-c.bash $(IN_EMPTY_ROOT) $(addprefix tests/guest/,boot build-image build-kernel init run)
	@echo clang-tidy
	@printf '%s\n' $(PROJECT_C_FILES) | $(TIDY) $(PROJECT_CPPFLAGS)
	@printf '%s\n' $(APP_C_FILES) | $(TIDY) $(APP_CPPFLAGS)
