# `make fuzz` runs libFuzzer on each reader, under ASan and UBSan; `make fuzz-dot` on one. An input that fails is left in
# build/fuzz. Once the fault is fixed, add it to tests/fuzz/inputs, which the unit tests replay.
FUZZ_SECONDS ?= 60
FUZZ_PACKAGES = clang-$(CLANG_VERSION) libclang-rt-$(CLANG_VERSION)-dev
FUZZ_TARGETS = $(addprefix fuzz-,$(notdir $(wildcard tests/fuzz/inputs/*)))
FUZZ_BUILD = $(BUILD)/fuzz

.PHONY: fuzz fuzzer $(FUZZ_TARGETS)
fuzz: $(FUZZ_TARGETS)

fuzzer:
	@$(MAKE) CC=clang-$(CLANG_VERSION) PROFILE=debug BUILD=$(FUZZ_BUILD) CFLAGS='-O1 -g -Wno-pass-failed' \
	  SANITIZE='-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all' $(FUZZ_BUILD)/tests/fuzz/fuzzer

$(FUZZ_TARGETS): fuzz-%: fuzzer
	@mkdir -p $(FUZZ_BUILD)/corpus/$*
	@FUZZ_TARGET=$* $(FUZZ_BUILD)/tests/fuzz/fuzzer -max_total_time=$(FUZZ_SECONDS) -max_len=4096 -timeout=20 \
	  -artifact_prefix=$(FUZZ_BUILD)/$*- $(FUZZ_BUILD)/corpus/$* tests/fuzz/inputs/$* 2>$(FUZZ_BUILD)/$*.log \
	  || { grep -v '^#[0-9]' $(FUZZ_BUILD)/$*.log; exit 1; }
	@echo "$*: $$(tail -n 1 $(FUZZ_BUILD)/$*.log)"

$(BUILD)/tests/fuzz/fuzzer: $(call get_objects,tests/fuzz/fuzzer.c tests/fuzz/targets.c) $(INTERNAL_LIBRARY)
	@$(LINK) -fsanitize=fuzzer $^ $(LIBS) -o $@

$(BUILD)/libtestsupport.a: $(call get_objects,tests/fuzz/targets.c)
