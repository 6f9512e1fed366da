# `make lint` checks all code. clang-tidy checks a file again only if it or one of its headers has changed.
CLANG_VERSION = 22
CLANG_TIDY = clang-tidy-$(CLANG_VERSION)
CLANG_FORMAT = clang-format-$(CLANG_VERSION)
LINT_PACKAGES = $(CLANG_FORMAT) $(CLANG_TIDY) $(BENCH_PACKAGES)
find_code = $(sort $(shell find $(wildcard sim rl bindings tests examples) -name '$(1)' -not -path '*/build/*'))
TIDY_SOURCES = $(call find_code,*.c)

$(BUILD)/tidy/%.ok: %.c .clang-tidy
	@mkdir -p $(@D)
	@$(CLANG_TIDY) --quiet $< -- $(PROJECT_CPPFLAGS) $(TIDY_FLAGS) -std=c23 2>$@.log || { cat $@.log; exit 1; }
	@$(CC) $(PROJECT_CPPFLAGS) $(TIDY_FLAGS) -std=c23 -MM -MP -MT $@ -MF $(@:.ok=.d) $<
	@touch $@

-include $(wildcard $(TIDY_SOURCES:%.c=$(BUILD)/tidy/%.d))

.PHONY: lint format lint-style lint-tidy
lint: lint-style lint-tidy
lint-tidy: $(TIDY_SOURCES:%.c=$(BUILD)/tidy/%.ok)

lint-style: $(VENV)/ready
	@$(CLANG_FORMAT) --dry-run --Werror $(call find_code,*.[ch]) $(call find_code,*.cc)
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .

format: $(VENV)/ready
	@$(CLANG_FORMAT) -i $(call find_code,*.[ch]) $(call find_code,*.cc)
	$(VENV)/bin/ruff format .
