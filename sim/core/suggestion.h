// Finds the name that was probably meant, for the error message about an unknown name.
#pragma once

// Start with `Suggestion suggestion = {.typed = name};`, then add each known name as a candidate.
typedef struct {
  const char *typed;
  const char *best; // NULL while none is close
  int distance, count;
  char known[400];
  char message[440];
} Suggestion;

void suggestion_add_candidate(Suggestion *suggestion, const char *name);
// "did you mean 'cores'?" or, if none is close, "write one of: count, speed, cores".
const char *format_suggestion(Suggestion *suggestion);

// Whether two words differ only in letter case, or in `-` for `_`.
bool is_same_word(const char *first, const char *second);
