# The scenario reader, and docs/keys.md, which `make docs` writes from the tables of keys.
LIBS += -lyaml
PACKAGES += libyaml-dev

$(BUILD)/tests/docs/keys: %: %.o $(INTERNAL_LIBRARY)
	@$(LINK) $^ $(LIBS) -o $@

$(BUILD)/keys.md: $(BUILD)/tests/docs/keys
	@$< >$@

.PHONY: docs docs-test
docs: $(BUILD)/keys.md
	cp $< docs/keys.md

test: docs-test
docs-test: $(BUILD)/keys.md
	@diff -u docs/keys.md $< || { echo 'docs/keys.md is stale; run `make docs`'; exit 1; }
	@echo "docs/keys.md: 1 passed, 0 failed"
