// Makes, copies and wraps the buffers that callers hold, in the space where arrays live.
#include "internal.h"

typedef struct {
  kz_block block;
  void (*release)(void *owner);
  void *owner;
} kz_foreign_block;

// The owner hears of it once the lock is free, since it may need locks of its own.
static void kz_release_foreign(kz_thread *thread, kz_block *block) {
  block->next = thread->runtime->dropped;
  thread->runtime->dropped = block;
}

static void kz_notify_owners(kz_block *dropped) {
  while (dropped) {
    kz_foreign_block *foreign = (kz_foreign_block *)dropped;
    dropped = dropped->next;
    if (foreign->release) foreign->release(foreign->owner);
    free(foreign);
  }
}

static int kz_wrap_foreign(kz_thread *thread, void *data, int64_t bytes, void (*release)(void *),
                           void *owner, kz_buffer *buffer) {
  kz_foreign_block *foreign = calloc(1, sizeof *foreign);
  if (!foreign) return kz_out_of_memory(thread);
  foreign->block = (kz_block){.references = 1, .release = kz_release_foreign, .capacity = bytes,
                              .memory = data, .wanted = bytes};
  if (kz_track(thread, &foreign->block)) return 1;
  foreign->release = release, foreign->owner = owner;
  *buffer = (kz_buffer){&foreign->block, data};
  return 0;
}

static inline bool kz_is_ours(kz_buffer buffer) {
  return buffer.block && buffer.block->release != kz_release_foreign;
}

static inline bool kz_is_sole(kz_buffer buffer) {
  return kz_is_ours(buffer) && buffer.block->references == 1;
}

static int kz_fill_new(kz_thread *thread, const void *data, int64_t bytes, kz_buffer *buffer) {
  kz_buffer made = kz_space_alloc(thread, bytes);
  if (!made.block) return 1;
  if (data && kz_space_write(thread, made, 0, data, bytes))
    return kz_release(thread, made.block), 1;
  return *buffer = made, 0;
}

static int kz_copy_part(kz_thread *thread, kz_buffer from, int64_t offset, int64_t bytes,
                        kz_buffer *copy) {
  kz_buffer made = kz_space_alloc(thread, bytes);
  if (!made.block) return 1;
  if (kz_space_move(thread, made, 0, from, offset, bytes)) return kz_release(thread, made.block), 1;
  return *copy = made, 0;
}

static int kz_replace_by_copy(kz_thread *thread, kz_buffer *buffer, int64_t bytes) {
  kz_buffer old = *buffer;
  if (kz_copy_part(thread, old, 0, bytes, buffer)) return 1;
  return kz_release(thread, old.block), 0;
}

// Moves a buffer from `kz_alloc` to where arrays live. A failure releases it.
static inline int kz_place(kz_thread *thread, kz_buffer *buffer, int64_t bytes) {
  if (!thread->runtime->device) return 0;
  kz_buffer host = *buffer;
  *buffer = (kz_buffer){NULL, NULL};
  int failed = kz_fill_new(thread, host.data, bytes, buffer);
  return kz_release(thread, host.block), failed;
}

// Gives a new reference to a value's elements in host memory.
static inline int kz_fetch(kz_thread *thread, const kz_value *value, int rank, int64_t bytes,
                           kz_buffer *host) {
  if (rank == 0) return *host = (kz_buffer){NULL, (void *)&value->scalar}, 0;
  if (!thread->runtime->device) return kz_retain((*host = value->buffer).block), 0;
  if (!(*host = kz_alloc(thread, bytes, 1)).block) return 1;
  if (!kz_space_read(thread, host->data, value->buffer, 0, bytes)) return 0;
  return kz_release(thread, host->block), 1;
}
