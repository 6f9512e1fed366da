# `make setup` installs the Debian or Ubuntu packages that are missing. With other goals it comes first, and make then
# restarts, so that it finds what was installed.
filter_goals = $(filter $(1),$(MAKECMDGOALS))
REQUIRED_PACKAGES = $(PACKAGES) $(if $(call filter_goals,lint% format),$(LINT_PACKAGES)) $(if $(call filter_goals,fuzz%),$(FUZZ_PACKAGES)) \
  $(if $(call filter_goals,bench),$(BENCH_PACKAGES))
# Tests that need one of these are skipped without it. Ubuntu, for one, has no Chromium package.
OPTIONAL_PACKAGES = $(if $(filter-out setup demo all release install,$(MAKECMDGOALS)),$(TEST_PACKAGES))
AS_ROOT = $(if $(filter 0,$(shell id -u)),,sudo)

.PHONY: setup demo
setup: ;@:

ifneq ($(call filter_goals,setup),)
ifndef MAKE_RESTARTS
include $(BUILD)/setup-done.mk
$(BUILD)/setup-done.mk: FORCE
	@set -e; list_missing() { for name; do \
	  dpkg-query -W -f '$${Status}' $$name 2>/dev/null | grep -q 'ok installed' || echo $$name; done; }; \
	required=$$(list_missing $(sort $(REQUIRED_PACKAGES))); optional=$$(list_missing $(OPTIONAL_PACKAGES)); \
	if [ -n "$$required$$optional" ]; then \
	  $(AS_ROOT) apt-get update -qq; \
	  for name in $$optional; do apt-cache policy $$name | grep -q 'Candidate: [0-9]' && required="$$required $$name"; done; \
	  $(AS_ROOT) env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $$required; \
	fi
	@mkdir -p $(@D)
	@touch $@
endif
endif

# The offloading paper's three agents, trained and compared.
demo: $(BUILD)/mecsim
	$< run scenarios/partial-offloading.yaml --policy static --policy select --policy hierarchical
