// The thin layer over a vendor's driver, and the state of an open device.
//
// Commands run in the order in which they are given, and only transfers wait for them.
#ifndef KZ_DRIVER_H
#define KZ_DRIVER_H

#include "../internal.h"
#include "gpu.h"

#include <dlfcn.h>

typedef struct {
  char name[256];
  int64_t processors, memory_bytes, shared_bytes;
  int64_t block; // the most threads in a block
} kz_limits;

typedef struct {
  int64_t blocks, block, shared_bytes;
} kz_grid;

struct kz_driver {
  int (*open)(kz_thread *thread, void **state, kz_limits *limits);
  void (*close)(void *state);
  int (*build)(kz_thread *thread, void *state, const char *source, const char *definition);
  int (*find_kernel)(kz_thread *thread, void *state, const char *name, void **kernel);
  int (*launch)(kz_thread *thread, void *state, void *kernel, kz_grid grid,
                const kz_argument *arguments, int count);
  int (*wait)(kz_thread *thread, void *state);
  void *(*alloc)(void *state, size_t bytes); // NULL if there is no room
  void (*free)(void *state, void *memory);
  int (*clear)(kz_thread *thread, void *state, void *memory, size_t bytes);
  int (*write)(kz_thread *thread, void *state, void *to, size_t offset, const void *from,
               size_t bytes);
  int (*read)(kz_thread *thread, void *state, void *to, void *from, size_t offset, size_t bytes);
  int (*copy)(kz_thread *thread, void *state, void *to, size_t to_offset, void *from,
              size_t from_offset, size_t bytes);
};

// An operation has a main kernel, and may have a second.
typedef struct {
  void *main, *second;
} kz_kernel_pair;

typedef struct {
  const kz_module *module;
  const kz_driver *driver;
  void *state;
  kz_limits limits;
  int64_t most_blocks; // 0 unless the user has set it
  kz_kernel_pair *kernels;
  kz_buffer control;
  uint32_t unchecked_launches;
  kz_block *free_blocks;
  int64_t free_bytes;
} kz_device;

static inline kz_device *kz_device_of(kz_thread *thread) { return thread->runtime->device; }
static inline int64_t kz_least(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t kz_most(int64_t a, int64_t b) { return a < b ? b : a; }
static inline int64_t kz_divide_up(int64_t a, int64_t b) { return a / b + (a % b != 0); }

// A vendor's functions are listed as F(result, name, parameters), and loaded into a struct `api`.
#define KZ_DECLARE_FUNCTION(result, name, parameters) result(*name) parameters;
#define KZ_LOAD_FUNCTION(result, name, parameters)      \
  if (!(*(void **)&api->name = dlsym(library, #name))) \
    return kz_fail(thread, "The installed driver is too old: it has no %s.\n", #name);

#endif
