// Prints the key tables, for `mecsim policies` and the key reference.
#include "sim/report/describe.h"

#include "sim/scenario/sections.h"
#include "sim/scenario/units.h"

static void print_range(FILE *out, const Key *key) {
  QuantityString low = quantity_format(key->minimum, key->dimension),
                 high = quantity_format(key->maximum, key->dimension);
  bool above_zero = key->positive && !key->minimum;
  if (key->maximum)
    fprintf(out, above_zero ? " above %s, up to %s" : " from %s to %s", low.text, high.text);
  else if (key->minimum || above_zero)
    fprintf(out, above_zero ? " above %s" : " from %s", low.text);
}

// Prints the values that `key` accepts, with `quote` around literals.
static void print_accepted_values(FILE *out, const Key *key, const char *quote) {
  static const char *const kinds[KEY_CUSTOM + 1] = {
      [KEY_COUNT] = "an integer", [KEY_FLAG] = "true or false", [KEY_STRING] = "text", [KEY_PATH] = "a file"};
  if (key->type == KEY_CUSTOM) return;
  if (key->type == KEY_CHOICE) {
    for (const char *const *choice = key->choices; *choice; choice++)
      fprintf(out, "%s%s%s%s", choice == key->choices ? "" : choice[1] ? ", " : " or ", quote, *choice, quote);
    return;
  }
  fputs(kinds[key->type] ? kinds[key->type] : key->dimension ? get_dimension_name(key->dimension) : "a number", out);
  print_range(out, key);
  if (key->unlimited) fprintf(out, ", or %sunlimited%s", quote, quote);
  if (key->type == KEY_DISTRIBUTION) fputs("; may be a distribution", out);
}

// Returns the first policy before `schema` that also has `table`, or NULL.
static const PolicySchema *find_earlier_policy(const PolicySchema *const *catalog, const PolicySchema *schema,
                                               const Key *table) {
  for (; *catalog != schema; catalog++)
    for (int i = 0; i < COUNT_OF(schema->keys); i++)
      if ((*catalog)->keys[i] == table) return *catalog;
  return nullptr;
}

void describe_policies(FILE *out, const PolicySchema *const *catalog) {
  for (const PolicySchema *const *schema = catalog; *schema; schema++) {
    fprintf(out, "%s%s\n  %s\n", schema == catalog ? "" : "\n", (*schema)->name, (*schema)->help);
    for (int table = 0; table < COUNT_OF((*schema)->keys); table++)
      for (const Key *key = (*schema)->keys[table]; key && key->name; key++) {
        fprintf(out, "    %-22s %s\n    %-22s ", key->name, key->help, "");
        print_accepted_values(out, key, "");
        if (key->default_value || key->required)
          fprintf(out, " (%s%s)", key->required ? "required" : "default ", key->required ? "" : key->default_value);
        fputc('\n', out);
      }
  }
}

static void print_rows(FILE *out, const Key *table, bool *has_header) {
  for (const Key *key = table; key && key->name; key++) {
    if (!*has_header) fputs("\n| Key | Value | Default | Meaning |\n|---|---|---|---|\n", out);
    *has_header = true;
    fprintf(out, "| `%s` | ", key->name);
    print_accepted_values(out, key, "`");
    if (key->default_value)
      fprintf(out, " | `%s` | ", key->default_value);
    else
      fprintf(out, " | %s | ", key->required ? "required" : "");
    for (const char *letter = key->help; *letter; letter++) fprintf(out, *letter == '|' ? "\\%c" : "%c", *letter);
    fputs(" |\n", out);
  }
}

static void print_shared_keys(FILE *out, const Key *table, const char *owner, const char *quote) {
  fputs("\nTakes ", out);
  for (const Key *key = table; key->name; key++)
    fprintf(out, "%s`%s`", key == table ? "" : key[1].name ? ", " : " and ", key->name);
  fprintf(out, ", as %s%s%s does.\n", quote, owner, quote);
}

static const Section *find_earlier_section(const Section *section, const Key *table) {
  for (const Section *const *other = SECTIONS; *other != section; other++)
    for (int i = 0; i < SECTION_TABLES; i++)
      if ((*other)->keys[i] == table) return *other;
  return nullptr;
}

static void print_section(FILE *out, const Section *section) {
  char initial = *section->name - 'a' + 'A';
  fprintf(out, "\n### %c%s\n\nWhere: %s.\n", initial, section->name + 1, section->path);
  bool has_header = false;
  for (int i = 0; i < SECTION_TABLES && section->keys[i]; i++) {
    const Section *owner = find_earlier_section(section, section->keys[i]);
    if (owner) print_shared_keys(out, section->keys[i], owner->name, "");
  }
  for (int i = 0; i < SECTION_TABLES; i++)
    if (!find_earlier_section(section, section->keys[i])) print_rows(out, section->keys[i], &has_header);
}

static void print_policy(FILE *out, const PolicySchema *const *catalog, const PolicySchema *schema) {
  fprintf(out, "\n### `%s`\n\n%s\n", schema->name, schema->help);
  bool has_header = false;
  for (int i = 0; i < COUNT_OF(schema->keys); i++) {
    const PolicySchema *owner = schema->keys[i] ? find_earlier_policy(catalog, schema, schema->keys[i]) : nullptr;
    if (owner) print_shared_keys(out, schema->keys[i], owner->name, "`");
  }
  for (int i = 0; i < COUNT_OF(schema->keys); i++)
    if (!find_earlier_policy(catalog, schema, schema->keys[i])) print_rows(out, schema->keys[i], &has_header);
}

void describe_keys(FILE *out, const PolicySchema *const *catalog) {
  fputs("# Keys\n\nEvery scenario key and policy parameter. [scenario.md](scenario.md) explains units, distributions, "
        "paths and sweeps.\n`make docs` writes this page from the tables that the reader uses, so change those and not "
        "the page.\n\n## Scenario keys\n",
        out);
  for (const Section *const *section = SECTIONS; *section; section++) print_section(out, *section);
  fputs("\n## Policy parameters\n", out);
  for (const PolicySchema *const *schema = catalog; *schema; schema++) print_policy(out, catalog, *schema);
}
