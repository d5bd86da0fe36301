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

static void kz_start_message(kz_thread_state *state, kz_status status, const char *format,
                             va_list arguments) {
  static const char no_memory[] = "Out of memory";
  state->status = strncmp(format, no_memory, strlen(no_memory)) ? status : KZ_OUT_OF_MEMORY;
  state->message_length = 0;
  kz_append_message(state, format, arguments);
}

int kz_fail(kz_thread *thread, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  kz_start_message(kz_state(thread), KZ_PROGRAM_ERROR, format, arguments);
  va_end(arguments);
  return 1;
}

// The failure of a request that the program never saw.
static inline KZ_COLD_FORMAT int kz_refuse(kz_thread *thread, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  kz_start_message(kz_state(thread), KZ_MISUSE, format, arguments);
  va_end(arguments);
  return 1;
}

static int kz_out_of_memory(kz_thread *thread) { return kz_fail(thread, "Out of memory.\n"); }

static inline int kz_cannot_read(kz_thread *thread, const char *path) {
  return kz_fail(thread, "Cannot read %s: %s.\n", path, strerror(errno));
}

static inline int kz_cannot_write(kz_thread *thread, const char *path) {
  return kz_fail(thread, "Cannot write %s: %s.\n", path, strerror(errno));
}

int kz_fail_more(kz_thread *thread, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  kz_append_message(kz_state(thread), format, arguments);
  va_end(arguments);
  return 1;
}

static inline void kz_print_failure(kz_thread *thread, FILE *out) {
  const kz_thread_state *state = kz_state(thread);
  bool ended = state->message_length > 0 && state->message[state->message_length - 1] == '\n';
  fprintf(out, "%s%s", state->message, ended ? "" : "\n");
}
