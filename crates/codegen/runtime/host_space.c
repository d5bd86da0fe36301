// The space where arrays live, for the CPU back ends.
#include "internal.h"

static int kz_space_load(kz_thread *thread, kz_instance *instance) { return 0; }
static void kz_space_unload(kz_thread *thread, kz_instance *instance) {}
static void kz_space_begin(kz_thread *thread, kz_instance *instance) {}
static int kz_space_finish(kz_thread *thread) { return 0; }
static void kz_space_abandon(kz_thread *thread) {}
static void kz_space_trim(kz_thread *thread) {}
static inline void kz_space_print_usage(kz_thread *thread, FILE *out) {}
static void kz_space_close(kz_thread *thread) {}
static inline int64_t kz_device_peak(kz_thread *thread) { return 0; }

static kz_buffer kz_space_alloc(kz_thread *thread, int64_t bytes) {
  return kz_alloc(thread, bytes, 1);
}

static int kz_space_write(kz_thread *thread, kz_buffer to, int64_t offset, const void *from,
                          int64_t bytes) {
  if (bytes > 0) memmove((char *)to.data + offset, from, (size_t)bytes);
  return 0;
}

static int kz_space_read(kz_thread *thread, void *to, kz_buffer from, int64_t offset,
                         int64_t bytes) {
  if (bytes > 0) memmove(to, (const char *)from.data + offset, (size_t)bytes);
  return 0;
}

static int kz_space_move(kz_thread *thread, kz_buffer to, int64_t to_offset, kz_buffer from,
                         int64_t from_offset, int64_t bytes) {
  return bytes > 0 && kz_space_read(thread, (char *)to.data + to_offset, from, from_offset, bytes);
}
