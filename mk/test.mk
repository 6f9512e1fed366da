# Unit tests are the cmocka programs tests/unit/test_*.c. The rest is pytest, driving the built program.
PACKAGES += libcmocka-dev python3-venv sqlite3
UNIT_TESTS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))
TEST_SUPPORT = $(BUILD)/libtestsupport.a

$(TEST_SUPPORT): $(call get_objects,$(wildcard tests/unit/support/*.c))
	@$(RM) $@
	@$(AR) qcs $@ $^

$(UNIT_TESTS): %: %.o $(TEST_SUPPORT) $(INTERNAL_LIBRARY)
	@$(LINK) $^ $(LIBS) -lcmocka -o $@

$(VENV)/ready: tests/requirements.txt
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --upgrade -r $<
	@touch $@

.PHONY: test unit-test program-test
test: unit-test program-test

unit-test: $(UNIT_TESTS:=.run)

%.run: %
	@$< >$@.log 2>&1 || { cat $@.log; exit 1; }
	@echo "$(<F): $$(grep -c '^\[       OK \]' $@.log) passed, 0 failed"

program-test: all $(VENV)/ready
	MECSIM=$(abspath $(BUILD)/mecsim) $(VENV)/bin/pytest -q -n auto tests $(PYTEST_FLAGS)

# The unit tests and the program's quicker tests under AddressSanitizer and UBSan, then threads under ThreadSanitizer.
make_sanitized = $(MAKE) PROFILE=debug BUILD=$(BUILD)/$(1) SANITIZE='-fsanitize=$(2) -fno-sanitize-recover=all'
SANITIZED_TESTS = $(patsubst %,tests/test_%.py,cases properties commands store diagnosis trace charges optimize)

.PHONY: test-sanitized
test-sanitized: all $(VENV)/ready
	+$(call make_sanitized,asan,address$(comma)undefined) $(BUILD)/asan/mecsim unit-test
	MECSIM=$(abspath $(BUILD))/asan/mecsim MECSIM_TEST_LIBRARY=$(abspath $(BUILD))/libmecsim.so MECSIM_PROPERTY_SEEDS=1 \
	  $(VENV)/bin/pytest -q -n auto $(SANITIZED_TESTS) -k 'not theory'
	+$(call make_sanitized,tsan,thread) $(BUILD)/tsan/mecsim
	MECSIM=$(abspath $(BUILD))/tsan/mecsim MECSIM_PROPERTY_SEEDS=1 $(VENV)/bin/pytest -q -n auto tests/test_properties.py
