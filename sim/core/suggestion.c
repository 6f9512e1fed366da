#include "sim/core/suggestion.h"

#include <stdio.h>
#include <string.h>

constexpr int MAX_COMPARED_LENGTH = 48;

static char fold_case(char letter) {
  if (letter == '-') return '_';
  return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

bool is_same_word(const char *first, const char *second) {
  for (; *first && fold_case(*first) == fold_case(*second); first++) second++;
  return !*first && !*second;
}

static int min_int(int a, int b) {
  return a < b ? a : b;
}

// Insertions, deletions, substitutions and adjacent transpositions.
static int compute_edit_distance(const char *first, int rows, const char *second, int columns) {
  unsigned char cost[MAX_COMPARED_LENGTH + 1][MAX_COMPARED_LENGTH + 1];
  for (int i = 0; i <= rows; i++)
    for (int j = 0; j <= columns; j++) {
      int best = i + j;
      if (i && j)
        best = min_int(cost[i - 1][j - 1] + (fold_case(first[i - 1]) != fold_case(second[j - 1])),
                       min_int(cost[i - 1][j], cost[i][j - 1]) + 1);
      if (i > 1 && j > 1 && fold_case(first[i - 1]) == fold_case(second[j - 2]) &&
          fold_case(first[i - 2]) == fold_case(second[j - 1]))
        best = min_int(best, cost[i - 2][j - 2] + 1);
      cost[i][j] = best;
    }
  return cost[rows][columns];
}

static void append_known_name(Suggestion *suggestion, const char *name) {
  static const char ELLIPSIS[] = ", ...";
  size_t used = strlen(suggestion->known), free_size = sizeof suggestion->known - used;
  if (strstr(suggestion->known, ELLIPSIS)) return;
  if (strlen(name) + 2 + sizeof ELLIPSIS <= free_size)
    snprintf(suggestion->known + used, free_size, "%s%s", used ? ", " : "", name);
  else
    snprintf(suggestion->known + used, free_size, "%s", ELLIPSIS);
}

void suggestion_add_candidate(Suggestion *suggestion, const char *name) {
  suggestion->count++;
  append_known_name(suggestion, name);
  int typed = strnlen(suggestion->typed, MAX_COMPARED_LENGTH), length = strnlen(name, MAX_COMPARED_LENGTH);
  int distance = compute_edit_distance(suggestion->typed, typed, name, length);
  bool is_substring =
      min_int(typed, length) >= 4 && (strstr(name, suggestion->typed) || strstr(suggestion->typed, name));
  if ((is_substring || distance <= (typed + 1) / 3) && (!suggestion->best || distance < suggestion->distance)) {
    suggestion->best = name;
    suggestion->distance = distance;
  }
}

const char *format_suggestion(Suggestion *suggestion) {
  if (!suggestion->count) return "there are none";
  if (suggestion->best)
    snprintf(suggestion->message, sizeof suggestion->message, "did you mean '%.200s'?", suggestion->best);
  else
    snprintf(suggestion->message, sizeof suggestion->message, "write one of: %s", suggestion->known);
  return suggestion->message;
}
