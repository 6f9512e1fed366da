#include "sim/scenario/formats/column_names.h"

#include "sim/core/suggestion.h"

#include <stdlib.h>
#include <string.h>

// The functions of <ctype.h> depend on the locale.
static bool is_upper(char character) {
  return character >= 'A' && character <= 'Z';
}

static bool is_lower(char character) {
  return character >= 'a' && character <= 'z';
}

static bool is_letter(char character) {
  return is_upper(character) || is_lower(character);
}

static char to_lower(char character) {
  return is_upper(character) ? character - 'A' + 'a' : character;
}

static bool is_word_separator(char character) {
  return character == ' ' || character == '_' || character == '-';
}

int32_t parse_column_number(const char *name) {
  size_t digit_count = name ? strspn(name, "0123456789") : 0;
  return digit_count && digit_count < 9 && !name[digit_count] ? (int32_t)strtol(name, nullptr, 10) - 1 : -1;
}

bool is_column_disabled(const Column *column) {
  return column->options.name && is_same_word(column->options.name, "none");
}

bool column_accepts_unit(const Column *column, Unit unit) {
  return unit.dimension == column->dimension || (column->other_dimensions >> unit.dimension & 1);
}

// Returns the text of `cell` after `name`, or NULL. Case, word separators and a leading # are ignored.
static const char *skip_name(const char *cell, const char *name) {
  if (name[strspn(name, "# ")]) {
    cell += strspn(cell, "# ");
    name += strspn(name, "# ");
  }
  for (; *name; name++) {
    if (is_word_separator(*name)) continue;
    while (is_word_separator(*cell)) cell++;
    if (to_lower(*cell++) != to_lower(*name)) return nullptr;
  }
  return cell;
}

bool is_cell_named(const char *cell, const char *name, bool allows_unit) {
  const char *rest = skip_name(cell, name);
  if (!rest || !*rest) return rest;
  rest += strspn(rest, " ");
  return allows_unit && (*rest == '(' || *rest == '[');
}

// Copies the unit at `text` to `match`, and returns whether it is valid for `column`.
static bool copy_unit(const Column *column, const char *text, ColumnMatch *match) {
  size_t length = strcspn(text, ")]");
  snprintf(match->unit, sizeof match->unit, "%.*s", (int)length, text);
  match->has_trailing_text = text[length] && text[length + 1];
  // In an upper-case header, KBPS is the usual kbps.
  for (char *next = strstr(match->unit, "BPS"); next && *next; next++) *next = to_lower(*next);
  Unit unit;
  return *match->unit && unit_find_for(match->unit, column->dimension, &unit) && column_accepts_unit(column, unit);
}

// Accepts `size`, `size (kB)`, `size [kB]`, `size_kB`, `sizeKB`, `size in kB` and `size/kB`.
static ColumnMatch match_name(const Column *column, const char *cell, const char *name, int quality) {
  ColumnMatch match = {0};
  const char *rest = skip_name(cell, name);
  if (!rest || (*rest && column->type == COLUMN_STRING)) return match;
  bool is_joined = is_letter(*rest) || (*rest >= '0' && *rest <= '9');
  if (is_joined && !(rest > cell && is_lower(rest[-1]) && is_upper(*rest))) return match;
  const char *unit = rest + strspn(rest, " _-/");
  bool is_bracketed = *unit == '(' || *unit == '[';
  // In `rate/s` the slash belongs to the unit.
  if (column->dimension == DIMENSION_PER_SECOND && unit > rest && unit[-1] == '/') unit--;
  unit += is_bracketed;
  if (!strncasecmp(unit, "in ", 3)) unit += 3;
  bool is_valid = copy_unit(column, unit, &match);
  // Plain numbers have labels such as degrees, and a time zone is not a unit.
  if (column->dimension == DIMENSION_NONE ? is_bracketed || !strncasecmp(unit, "deg", 3)
                                          : column->type == COLUMN_TIME && is_same_word(match.unit, "UTC"))
    match.unit[0] = 0;
  match.quality = is_valid || !*match.unit ? quality : is_joined ? MATCH_NONE : MATCH_INVALID_UNIT;
  return match;
}

ColumnMatch column_match_unit_suffix(const Column *column, const char *cell) {
  ColumnMatch match = {.quality = MATCH_BEST};
  for (const char *mark = cell; column->type != COLUMN_STRING && (mark = strpbrk(mark, " _([")); mark++)
    if (copy_unit(column, mark + 1, &match)) return match;
  return (ColumnMatch){.quality = MATCH_BEST};
}

ColumnMatch column_match_cell(const Column *column, const char *cell) {
  ColumnMatch best = {0};
  if (is_column_disabled(column) || parse_column_number(column->options.name) >= 0) return best;
  if (column->options.name) {
    best = match_name(column, cell, column->options.name, MATCH_BEST);
    return best.quality && !*best.unit ? column_match_unit_suffix(column, cell) : best;
  }
  int quality = MATCH_BEST;
  for (const char *const *name = column->names; *name; name++) {
    ColumnMatch match = match_name(column, cell, *name, quality--);
    if (match.quality > best.quality) best = match;
  }
  for (const char *const *name = column->names_with_unit; name && *name; name++) {
    ColumnMatch match = match_name(column, cell, *name, quality--);
    if (match.quality > MATCH_INVALID_UNIT && *match.unit && match.quality > best.quality) best = match;
  }
  return best;
}

static bool is_word_boundary(const char *cell, const char *position) {
  return position == cell || !is_letter(position[-1]) || !is_letter(*position) ||
         (is_upper(*position) && (is_lower(position[-1]) || is_lower(position[1])));
}

bool column_has_keyword(const Column *column, const char *cell) {
  for (const char *const *keyword = column->keywords; keyword && *keyword; keyword++)
    for (const char *start = cell; *start; start++) {
      const char *end = is_letter(*start) && is_word_boundary(cell, start) ? skip_name(start, *keyword) : nullptr;
      if (end && is_word_boundary(cell, end)) return true;
    }
  return false;
}
