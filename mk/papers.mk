# `make papers` redraws the result figures of the two papers. docs/papers.md discusses them.
TEST_PACKAGES += gnuplot-nox
PAPERS ?= $(BUILD)/papers
PAPER_STUDIES = learning-rates task-counts offloading
PAPER_FIGURES = learning-rates task-counts offloading-16 offloading-32

.PHONY: papers
.SECONDARY: $(PAPER_STUDIES:%=$(PAPERS)/%.db) $(PAPER_STUDIES:%=$(PAPERS)/%.csv)
papers: $(PAPER_FIGURES:%=$(PAPERS)/%.svg) $(PAPER_STUDIES:%=$(PAPERS)/%.html)
	@echo "The figures and the reports are in $(PAPERS)."

$(PAPERS)/%.db: scenarios/papers/%.yaml $(BUILD)/mecsim
	@command -v gnuplot >/dev/null || { echo "gnuplot is missing: install gnuplot-nox" >&2; exit 1; }
	@mkdir -p $(@D)
	@$(RM) $@ $@-wal $@-shm
	$(BUILD)/mecsim run $< --log summary -o $@

$(PAPERS)/%.html: $(PAPERS)/%.db
	@$(BUILD)/mecsim report $< --quiet -o $@

$(PAPERS)/%.csv: $(PAPERS)/%.db scenarios/papers/curves.sql
	@$(BUILD)/mecsim query $< --csv "$$(cat scenarios/papers/curves.sql)" >$@

plot_curves = gnuplot -e "data='$<'; $(1)" scenarios/papers/curves.gnuplot >$@

$(PAPERS)/learning-rates.svg: $(PAPERS)/learning-rates.csv scenarios/papers/curves.gnuplot
	@$(call plot_curves,heading='DQN at three learning rates'; phase='train'; series='0.005 0.0005 0.00005'; \
	  pattern='fifo policies.dqn.learning_rate=%s dqn'; caption='%s')

$(PAPERS)/task-counts.svg: $(PAPERS)/task-counts.csv scenarios/papers/curves.gnuplot
	@$(call plot_curves,heading='DQN on jobs of three sizes'; phase='train'; series='30 40 50'; \
	  pattern='tasks=%s dqn'; caption='%s tasks')

$(PAPERS)/offloading-%.svg: $(PAPERS)/offloading.csv scenarios/papers/curves.gnuplot
	@$(call plot_curves,heading='Partial offloading with $* devices at each of 3 stations'; phase='test'; \
	  series='hierarchical static select optimum'; pattern='count=$* %s '; caption='%s')
