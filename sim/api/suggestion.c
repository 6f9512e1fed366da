// The entry point that corrects misspelled names, for programs with names of their own.
#include "sim/core/suggestion.h"
#include "sim/mecsim.h"

void mecsim_suggest_name(const char *name, const char *const *known_names, int32_t known_count, char *buffer,
                         size_t buffer_size) {
  Suggestion suggestion = {.typed = name};
  for (int32_t i = 0; i < known_count; i++) suggestion_add_candidate(&suggestion, known_names[i]);
  snprintf(buffer, buffer_size, "%s", format_suggestion(&suggestion));
}
