# The results database: its schema and its named queries are embedded in the library.
PACKAGES += libsqlite3-dev
LIBS += -lsqlite3
QUERIES = $(sort $(wildcard data/queries/*.sql))
# Prints the initializer of a string that holds a file.
print_embedded_string = printf '(const char[]){\n\043embed "%s"\n, 0}' $(1)

$(BUILD)/data/queries.inc: data/queries
	@mkdir -p $(@D)
	@for file in $(QUERIES); do \
	  echo "{\"$$(basename $$file .sql)\", "; $(call print_embedded_string,$$file); echo '},'; \
	done >$@

$(BUILD)/sim/store/queries.o $(BUILD)/tidy/sim/store/queries.ok: $(BUILD)/data/queries.inc
