# The Python package, which the regular tests import against the built library. `make package-test` builds and
# installs everything from the last commit, through each documented entry point.
.PHONY: lint-types package-test
lint: lint-types
lint-types: $(VENV)/ready
	$(VENV)/bin/mypy --config-file bindings/python/pyproject.toml --cache-dir $(BUILD)/mypy bindings/python/mecsim

package-test: all dist $(VENV)/ready
	MECSIM_TARBALL=$(abspath $(BUILD))/mecsim-$(VERSION).tar.gz $(VENV)/bin/pytest -q -n auto tests/from_scratch.py $(PYTEST_FLAGS)
