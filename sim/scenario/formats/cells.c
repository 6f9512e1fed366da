#include "sim/scenario/formats/cells.h"

#include "sim/core/arena.h"
#include "sim/scenario/decimal.h"
#include "sim/scenario/units.h"

#include <string.h>
#include <time.h>

constexpr size_t MAX_NUMBER_LENGTH = 100;

static const char DIGITS[] = "0123456789";

// Bytes in the separator at `text`, if three digits follow it and no more.
static size_t get_group_separator_length(const char *text) {
  size_t length = *text && strchr(".,' ", *text) ? 1 : 0;
  if (!strncmp(text, "\u00a0", 2)) length = 2;
  if (!strncmp(text, "\u202f", 3) || !strncmp(text, "\u2019", 3)) length = 3;
  return length && strspn(text + length, DIGITS) == 3 ? length : 0;
}

// Copies the digits before the decimal mark, and returns the text after them.
static const char *copy_integer_part(const char *text, char **out, CellNumber *number) {
  size_t leading = strspn(text, DIGITS);
  *out = mempcpy(*out, text, leading);
  bool may_group = leading >= 1 && leading <= 3 && *text != '0';
  text += leading;
  char separator = *text;
  size_t length = may_group ? get_group_separator_length(text) : 0;
  if (length && (separator == '.' || separator == ',')) {
    bool continues = (text[4] == '.' || text[4] == ',') && strspn(text + 5, DIGITS);
    number->is_ambiguous = !continues && text[4] != 'e' && text[4] != 'E';
    if (!continues) return text;
    number->mark = separator == '.' ? ',' : '.';
  }
  for (; length && *text == separator; length = get_group_separator_length(text)) {
    *out = mempcpy(*out, text + length, 3);
    text += length + 3;
  }
  return text;
}

// Parses a cell that holds only an unsigned decimal number with a point, as nearly all do.
static bool parse_plain_cell(const char *text, CellNumber *number) {
  DecimalDigits digits;
  const char *end = decimal_scan(text, &digits);
  if (!end || *end || !decimal_convert(digits, &number->value)) return false;
  number->unit = end;
  number->mark = digits.has_point ? '.' : 0;
  number->is_ambiguous = digits.fraction_length == 3 && end - text > 4 && end - text <= 7 && *text != '0';
  number->thousands_value = (double)digits.significand;
  return true;
}

bool cell_parse_number(const char *text, CellNumber *number) {
  if (parse_plain_cell(text, number)) return true;
  *number = (CellNumber){0};
  if (strlen(text) >= MAX_NUMBER_LENGTH) return false;
  char plain[MAX_NUMBER_LENGTH + 1], *out = plain;
  if (!strncmp(text, "\u2212", 3)) {
    *out++ = '-';
    text += 3;
  } else if (*text == '-' || *text == '+') {
    *out++ = *text++;
  }
  text = copy_integer_part(text, &out, number);
  char *point = out;
  if (*text == '.' || *text == ',') {
    if (number->mark && number->mark != *text) return false;
    number->mark = *text++;
    *out++ = '.';
  }
  char *end = stpcpy(out, text);
  const char *rest = number_scan(plain, &number->value);
  if (!rest || rest < out) return false;
  number->unit = text + (rest - out);
  if (!number->is_ambiguous) return true;
  memmove(point, point + 1, end - point);
  return number_scan(plain, &number->thousands_value);
}

static const char *parse_with_formats(const char *text, const char *const *formats, struct tm *time) {
  for (; *formats; formats++) {
    struct tm attempt = *time;
    const char *rest = strptime(text, *formats, &attempt);
    if (!rest) continue;
    *time = attempt;
    return rest;
  }
  return nullptr;
}

// Returns `rest`, the text after the parsed day, which is NULL if there is none.
static const char *check_year(const char *text, const char *rest, InputLocation location, const struct tm *time) {
  if (rest && time->tm_year + 1900 < 100)
    raise_input_error(location,
                      "'%.40s' has a two-digit year; write `date_format`, such as \"%%y-%%m-%%d %%H:%%M:%%S\"", text);
  return rest;
}

static const char *parse_day(const char *text, InputLocation location, struct tm *time) {
  static const char *const YEAR_FIRST[] = {"%Y-%m-%d", "%Y.%m.%d", "%Y/%m/%d", nullptr};
  static const char *const UNAMBIGUOUS[] = {"%d.%m.%Y", "%d %b %Y", "%d-%b-%Y", "%b %d, %Y", nullptr};
  static const char *const DAY_FIRST[] = {"%d/%m/%Y", "%d-%m-%Y", nullptr};
  static const char *const MONTH_FIRST[] = {"%m/%d/%Y", "%m-%d-%Y", nullptr};
  const char *rest = parse_with_formats(text, strspn(text, DIGITS) == 4 ? YEAR_FIRST : UNAMBIGUOUS, time);
  if (rest) return check_year(text, rest, location, time);
  struct tm other = *time;
  const char *other_rest = parse_with_formats(text, MONTH_FIRST, &other);
  rest = parse_with_formats(text, DAY_FIRST, time);
  if (rest && other_rest && time->tm_mday != other.tm_mday)
    raise_input_error(
        location,
        "in '%.40s' the day could be first or second; write `date_format`, such as \"%%d/%%m/%%Y %%H:%%M:%%S\"", text);
  if (!rest) *time = other;
  return check_year(text, rest ? rest : other_rest, location, time);
}

static double parse_fraction(const char *digits, size_t digit_count) {
  constexpr size_t MAX_DIGITS = 15;
  double numerator = 0, denominator = 1;
  for (size_t i = 0; i < digit_count && i < MAX_DIGITS; i++, denominator *= 10)
    numerator = 10 * numerator + (digits[i] - '0');
  return numerator / denominator;
}

// What may follow the seconds: a fraction, AM or PM, and a zone.
static bool parse_suffix(const char *text, struct tm *time, CellDate *date) {
  if (*text == '.' || *text == ',') {
    size_t digits = strspn(++text, DIGITS);
    date->fraction_s = parse_fraction(text, digits);
    text += digits;
  }
  text += strspn(text, " ");
  if (!strncasecmp(text, "AM", 2) || !strncasecmp(text, "PM", 2)) {
    time->tm_hour = time->tm_hour % 12 + (*text == 'P' || *text == 'p' ? 12 : 0);
    text += 2 + strspn(text + 2, " ");
  }
  if (!*text || !strcasecmp(text, "UTC") || !strcasecmp(text, "GMT")) return true;
  text = strptime(text, "%z", time);
  return text && !*text;
}

// Returns the value of two digits, or -1 unless they are below `limit`.
static int parse_digit_pair(const char *text, int limit) {
  unsigned tens = *text - '0', ones = tens < 10 ? text[1] - '0' : 10;
  return ones < 10 && (int)(10 * tens + ones) < limit ? (int)(10 * tens + ones) : -1;
}

// Returns the seconds since midnight of `YYYY-MM-DD hh:mm:ss`, or -1 for any other prefix.
static int parse_iso_time_of_day(const char *text) {
  if (strnlen(text, 19) < 19 || text[4] != '-' || text[7] != '-' || (text[10] != ' ' && text[10] != 'T') ||
      text[13] != ':' || text[16] != ':')
    return -1;
  int hour = parse_digit_pair(text + 11, 24), minute = parse_digit_pair(text + 14, 60);
  int second = parse_digit_pair(text + 17, 60);
  return hour < 0 || minute < 0 || second < 0 ? -1 : 3600 * hour + 60 * minute + second;
}

static bool parse_any_date(const char *text, const char *format, InputLocation location, CellDate *date) {
  static const char *const CLOCKS[] = {"%H:%M:%S", "%H.%M.%S", "%H-%M-%S", "%H:%M", nullptr};
  constexpr int NO_YEAR = 70;
  struct tm time = {.tm_year = NO_YEAR, .tm_mday = 1};
  *date = (CellDate){0};
  const char *rest = format ? strptime(text, format, &time) : parse_day(text, location, &time);
  date->has_day = rest && time.tm_year != NO_YEAR;
  if (!format && !rest)
    rest = strptime(text, CLOCKS[0], &time);
  else if (!format && *rest)
    rest = parse_with_formats(rest + strspn(rest, "T_, "), CLOCKS, &time);
  if (!rest || !parse_suffix(rest, &time, date)) return false;
  long offset_s = time.tm_gmtoff;
  int day = time.tm_mday;
  date->whole_s = (double)(timegm(&time) - offset_s);
  return time.tm_mday == day;
}

// strptime and timegm take ten times as long as the rest of a row, so ISO dates reuse the previous row's day.
bool cell_parse_date(const char *text, const char *format, InputLocation location, DateCache *cache, CellDate *date) {
  int time_of_day_s = cache && !format ? parse_iso_time_of_day(text) : -1;
  const char *suffix = time_of_day_s < 0 ? "" : text + 19, *rest = suffix;
  if (*rest == '.') rest += 1 + strspn(rest + 1, DIGITS);
  if (time_of_day_s < 0 || (*rest && strcmp(rest, "Z") != 0 && strcmp(rest, "+00:00") != 0))
    return parse_any_date(text, format, location, date);
  if (!memcmp(cache->day, text, sizeof cache->day)) {
    *date = (CellDate){.whole_s = cache->midnight_s + time_of_day_s, .has_day = true};
    if (*suffix == '.') date->fraction_s = parse_fraction(suffix + 1, rest - suffix - 1);
    return true;
  }
  if (!parse_any_date(text, format, location, date)) return false;
  if (date->has_day) memcpy(cache->day, text, sizeof cache->day);
  if (date->has_day) cache->midnight_s = date->whole_s - time_of_day_s;
  return true;
}

bool cell_is_placeholder(const char *text) {
  static const char *const PLACEHOLDERS[] = {"", "-", "NA", "N/A", "#N/A", "NaN", "null", "None"};
  if (*text == '-' && text[1]) return false;
  for (int i = 0; i < COUNT_OF(PLACEHOLDERS); i++)
    if (!strcasecmp(text, PLACEHOLDERS[i])) return true;
  return false;
}
