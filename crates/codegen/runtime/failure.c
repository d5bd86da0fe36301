// Messages of failures. They need no allocation, since memory may be what has run out.
#include "internal.h"

static void kz_append_message(kz_thread_state *state, const char *format, va_list arguments) {
  static const char cut[] = "...\n";
  size_t room = sizeof state->message - state->message_length;
  if (room <= 1) return;
  int length = vsnprintf(state->message + state->message_length, room, format, arguments);
  if (length >= 0 && (size_t)length < room) {
    state->message_length += (size_t)length;
  } else {
    memcpy(state->message + sizeof state->message - sizeof cut, cut, sizeof cut);
    state->message_length = sizeof state->message - 1;
  }
}

int kz_fail(kz_thread *thread, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  kz_state(thread)->message_length = 0;
  kz_append_message(kz_state(thread), format, arguments);
  va_end(arguments);
  return 1;
}

int kz_fail_more(kz_thread *thread, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  kz_append_message(kz_state(thread), format, arguments);
  va_end(arguments);
  return 1;
}

static void kz_print_failure(kz_thread *thread) {
  const kz_thread_state *state = kz_state(thread);
  bool ended = state->message_length > 0 && state->message[state->message_length - 1] == '\n';
  fprintf(stderr, "Error: %s%s", state->message, ended ? "" : "\n");
}
