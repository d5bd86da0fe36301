// What the parts of the runtime share, and generated code does not see.
#ifndef KZ_INTERNAL_H
#define KZ_INTERNAL_H

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime.h"

#define KZ_CACHE_LINE 64
#define KZ_MAX_RANK 255 // the binary format holds it in a byte

// Memory

struct kz_block {
  int64_t references;
  // Takes the block back when its last reference goes. NULL for one from `kz_alloc`.
  void (*release)(kz_thread *thread, kz_block *block);
  kz_block *next;   // in a list of free blocks
  int64_t capacity; // in bytes
  void *memory;     // what the system or the driver gave
  int size_class;
  int64_t wanted; // the bytes that its present user asked for
};

#define KZ_SMALL_CLASSES 81 // up to 256 KiB
#define KZ_CLASSES 320      // up to 128 TiB

// Large blocks, which all threads share. Sizes are in bytes.
typedef struct {
  pthread_mutex_t lock;
  kz_block *free[KZ_CLASSES];
  int64_t held;         // from the system, in use or free
  int64_t wanted, peak; // by the program, now and at most
  size_t blocks_made;
} kz_large_pool;

// Threads

typedef struct kz_pool kz_pool;

// All that is kept for one thread.
typedef struct {
  kz_thread thread;
  kz_block *free[KZ_SMALL_CLASSES];
  int64_t free_bytes;
  size_t stack_size;
  size_t message_length;
  char message[8192];
} kz_thread_state;

static inline kz_thread_state *kz_state(kz_thread *thread) { return (kz_thread_state *)thread; }

typedef struct {
  const char *name;
  int64_t value;
} kz_setting;

struct kz_runtime {
  const kz_program *program;
  void *device; // belongs to the GPU back end
  bool logging, debugging;
  kz_setting *settings;
  int setting_count;
  kz_pool *pool;
  kz_large_pool large;
};

// Values

static const struct {
  const char *name;
  int bytes;
} kz_elements[] = {{"i8", 1},  {"i16", 2}, {"i32", 4}, {"i64", 8}, {"u8", 1},
                   {"u16", 2}, {"u32", 4}, {"u64", 8}, {"f16", 2}, {"f32", 4},
                   {"f64", 8}, {"bool", 1}, {"()", 0}};

static inline int64_t kz_element_count(int rank, const int64_t *shape) {
  int64_t count = 1;
  for (int i = 0; i < rank; i++) count = kz_count(count, shape[i]);
  return count;
}

static inline int64_t kz_array_bytes(const kz_signature *signature, const kz_value *value) {
  int64_t count = kz_element_count(signature->rank, value->shape);
  return kz_count(count, kz_elements[signature->element].bytes);
}

#endif
