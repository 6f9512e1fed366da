#include "sim/scenario/error_list.h"

constexpr int32_t MAX_LISTED_ERRORS = 100;

typedef struct {
  Arena *arena;
  StringTable messages;
  int64_t raised_count;
  bool has_local_replacement, has_global_replacement;
} ErrorList;

// The functions that read single values have no Reader to carry it.
static thread_local ErrorList *active_list;

static void add_error(const Error *error, bool is_listed) {
  if (error->kind != ERROR_INPUT) error_raise(error);
  active_list->raised_count++;
  if (is_listed && !error_list_is_full()) string_table_add(active_list->arena, &active_list->messages, error->message);
}

typedef struct {
  void (*body)(void *context);
  void *context;
} Call;

static void try_call(void *context) {
  const Call *call = context;
  try_reading(call->body, call->context);
}

StringTable error_list_collect(Arena *arena, void (*body)(void *context), void *context) {
  ErrorList *list = active_list = NEW(arena, ErrorList, 1);
  list->arena = arena;
  Error error;
  bool has_finished = error_guard(&error, try_call, &(Call){body, context});
  active_list = nullptr;
  if (!has_finished) error_raise(&error);
  return list->messages;
}

bool error_list_is_active() {
  return active_list;
}

bool error_list_is_full() {
  return active_list && active_list->messages.starts.count >= MAX_LISTED_ERRORS;
}

int64_t error_list_count_raised() {
  return active_list ? active_list->raised_count : 0;
}

void error_list_begin_point() {
  if (active_list) active_list->has_global_replacement = false;
}

bool try_reading(void (*body)(void *context), void *context) {
  if (!active_list) {
    body(context);
    return true;
  }
  bool had_local_replacement = active_list->has_local_replacement;
  active_list->has_local_replacement = false;
  Error error;
  bool has_succeeded = error_guard(&error, body, context);
  if (!has_succeeded) add_error(&error, !active_list->has_local_replacement && !active_list->has_global_replacement);
  active_list->has_local_replacement = had_local_replacement;
  return has_succeeded;
}

bool try_checking(void (*body)(void *context), void *context, Replacement replacement) {
  if (!active_list) {
    body(context);
    return true;
  }
  Error error;
  if (error_guard(&error, body, context)) return true;
  add_error(&error, true);
  active_list->has_local_replacement |= replacement == REPLACEMENT_LOCAL;
  active_list->has_global_replacement |= replacement == REPLACEMENT_GLOBAL;
  return false;
}
