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

#include "embed.h"
#include "gpu/config.h"

#define KZ_COUNT_OF(array) ((int)(sizeof array / sizeof *array))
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
  int place;      // in the ledger
  int64_t wanted; // the bytes that its present user asked for
  uint64_t turn;  // in which it was allocated
};

// Each call, and each computation of constants, is a turn with a number of its own.
#define KZ_CALLERS_TURN 0            // outside any call
#define KZ_NO_TURN UINT64_MAX        // for what a device keeps until it is closed
#define KZ_EVERY_TURN (KZ_NO_TURN - 1) // but that one

typedef struct {
  kz_block **blocks;
  int count, capacity;
} kz_ledger;

// Lists a block that has a `release`, once it is in use. A failure releases it.
static int kz_track(kz_thread *thread, kz_block *block);

#define KZ_SMALL_CLASSES 81 // up to 256 KiB
#define KZ_CLASSES 320      // up to 128 TiB

// Large blocks, which all threads share. Sizes are in bytes.
typedef struct {
  pthread_mutex_t lock;
  kz_block *free[KZ_CLASSES];
  int64_t held;         // from the system, in use or free
  int64_t wanted, peak; // by the program, now and at most
  int64_t small_held, small_peak;
  size_t blocks_made;
  kz_ledger ledger;
} kz_large_pool;

// Threads

typedef struct kz_pool kz_pool;
typedef struct kz_errand kz_errand;

// All that is kept for one thread.
typedef struct {
  kz_thread thread;
  kz_block *free[KZ_SMALL_CLASSES];
  int64_t free_bytes;
  uint64_t turn;
  int worker;        // its place in the pool
  kz_errand *errand; // the innermost that it has begun
  kz_status status; // of the failure
  size_t message_length;
  char message[8192];
} kz_thread_state;

static inline kz_thread_state *kz_state(kz_thread *thread) { return (kz_thread_state *)thread; }

// Profiling

typedef struct {
  const char *site; // a string literal, so its address tells it from others quickly
  int64_t runs, nanoseconds, bytes;
} kz_profile_row;

struct kz_profile {
  kz_profile_row *rows;
  int count;
};

// Runtimes and programs

typedef struct {
  kz_setting *all; // each name is that of a `kz_parameter`
  int count;
} kz_settings;

struct kz_instance {
  kz_runtime *runtime;
  const kz_program *program;
  kz_settings settings;
  void *constants;
  uint64_t constants_turn;
  void *kernels; // belong to the GPU back end
};

struct kz_runtime {
  kz_pool *pool; // NULL until threads are needed
  int threads;
  void *device; // belongs to the GPU back end
  const kz_gpu_config *gpu;
  bool logging, debugging, profiling;
  FILE *log;
  kz_runtime *next;
  kz_thread_state caller; // of the thread that holds the lock
  pthread_mutex_t lock;
  kz_instance *instance; // the last one called
  uint64_t turns;
  kz_block *dropped; // foreign blocks whose owners have yet to be told
  kz_profile profile;
  kz_large_pool large;
};

// The space where arrays live. Offsets are in bytes.

static int kz_space_load(kz_thread *thread, kz_instance *instance);
static void kz_space_unload(kz_thread *thread, kz_instance *instance);
static void kz_space_begin(kz_thread *thread, kz_instance *instance); // a call
static int kz_space_finish(kz_thread *thread);                        // waits for it
static void kz_space_abandon(kz_thread *thread);                      // after it has failed
static void kz_space_trim(kz_thread *thread);
static void kz_space_close(kz_thread *thread);
static kz_buffer kz_space_alloc(kz_thread *thread, int64_t bytes);
static int kz_space_write(kz_thread *thread, kz_buffer to, int64_t offset, const void *from,
                          int64_t bytes);
static int kz_space_read(kz_thread *thread, void *to, kz_buffer from, int64_t offset,
                         int64_t bytes);
static int kz_space_move(kz_thread *thread, kz_buffer to, int64_t to_offset, kz_buffer from,
                         int64_t from_offset, int64_t bytes);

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
