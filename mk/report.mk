# The report's page, with Chart.js inside, and its queries are compiled in.
PACKAGES += libjs-chart.js
TEST_PACKAGES += chromium
CHART_JS ?= /usr/share/javascript/chart.js/chart.min.js
REPORT_SCRIPTS = $(sort $(wildcard data/report/script/*.js data/report/figures/*.js)) data/report/main.js
REPORT_QUERIES = $(sort $(wildcard data/report/sql/*/*.sql))

$(CHART_JS):
	@echo "$@ is missing: install libjs-chart.js, or set CHART_JS to Chart.js 3 or 4 as one UMD file" >&2; exit 1

$(BUILD)/data/report.html: data/report/page.html data/report/page.css $(CHART_JS) $(REPORT_SCRIPTS)
	@mkdir -p $(@D)
	@grep -q 'Chart\.js v[34]\.' $(CHART_JS) || { echo "$(CHART_JS) is not Chart.js 3 or 4; set CHART_JS" >&2; exit 1; }
	@while IFS= read -r line; do case $$line in \
	  @STYLE@) cat data/report/page.css;; \
	  @CHART_JS@) grep -v '^//# sourceMappingURL=' $(CHART_JS);; \
	  @SCRIPTS@) cat $(REPORT_SCRIPTS);; \
	  *) printf '%s\n' "$$line";; \
	esac; done <$< >$@

$(BUILD)/data/report_queries.inc: $(sort $(dir $(REPORT_QUERIES)))
	@mkdir -p $(@D)
	@for file in $(REPORT_QUERIES); do \
	  echo "{\"$$(basename $$(dirname $$file))\", \"$$(basename $$file .sql)\", "; \
	  $(call print_embedded_string,$$file); echo '},'; \
	done >$@

$(BUILD)/sim/report/html.o $(BUILD)/tidy/sim/report/html.ok: $(BUILD)/data/report.html
$(BUILD)/sim/report/html_data.o $(BUILD)/tidy/sim/report/html_data.ok: $(BUILD)/data/report_queries.inc
