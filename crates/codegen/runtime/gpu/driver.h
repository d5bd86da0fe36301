// The thin layer over a vendor's driver. A program has one: `cuda.c`, `hip.c` or `opencl.c`.
//
// Commands run in the order in which they are given. Reads and writes are done with the host's memory
// when they return; the other commands may still be queued.
#ifndef KZ_DRIVER_H
#define KZ_DRIVER_H

#include "../internal.h"
#include "gpu.h"

#include <dlfcn.h>

#define KZ_MOST_DEVICES 64
#define KZ_NAME_BYTES 256

typedef struct kz_driver kz_driver;

// A device that the driver offers.
typedef struct {
  char name[KZ_NAME_BYTES], platform[KZ_NAME_BYTES];
  int platform_number;
  bool is_gpu;
} kz_offer;

typedef struct {
  char name[KZ_NAME_BYTES];
  char compiler[2 * KZ_NAME_BYTES]; // what else decides whether compiled kernels fit the device
  int64_t processors, threads_per_processor;
  int64_t memory_bytes, array_bytes; // in all, and in one allocation
  int64_t shared_bytes;              // of a block, static and dynamic together
  int64_t block;                     // the most threads in a block
  bool lacks_f64;
  bool compiles_lazily; // asking for its compiled kernels would cost more than keeping them saves
} kz_limits;

typedef struct {
  int64_t blocks, block, shared_bytes;
} kz_grid;

// From `malloc`, with a zero after the last.
typedef struct {
  char *data;
  size_t size;
} kz_blob;

// What the kernels' compiler is given.
typedef struct {
  const char *source;
  const char **options;
  int option_count;
  bool portable; // PTX, and not machine code
} kz_recipe;

typedef struct {
  void *handle;
  int64_t shared_bytes; // the most that the driver has been told to allow it
} kz_driver_kernel;

// The device's events around one command.
typedef struct {
  void *start, *end;
} kz_events;

// Loads the vendor's library. Unless `*driver` stays NULL, it must be closed, even after a failure.
static int kz_driver_connect(kz_thread *thread, kz_driver **driver);
// Fails if there are none.
static int kz_driver_offers(kz_thread *thread, kz_driver *driver, kz_offer *offers, int *count);
static int kz_driver_open(kz_thread *thread, kz_driver *driver, int offer,
                          const kz_gpu_config *config, kz_limits *limits);
static void kz_driver_close(kz_driver *driver);

// Both give loaded code, or NULL. `image`, unless NULL, gets what `load` takes.
static void *kz_driver_build(kz_thread *thread, kz_driver *driver, kz_recipe recipe, kz_blob *image);
static void *kz_driver_load(kz_thread *thread, kz_driver *driver, kz_recipe recipe, kz_blob image);
static void kz_driver_unload(kz_driver *driver, void *code);
static void *kz_driver_find_kernel(kz_thread *thread, kz_driver *driver, void *code, const char *name);
static void kz_driver_drop_kernel(kz_driver *driver, void *kernel);
static int kz_driver_launch(kz_thread *thread, kz_driver *driver, kz_driver_kernel *kernel,
                            kz_grid grid, const kz_argument *arguments, int count);
static int kz_driver_wait(kz_thread *thread, kz_driver *driver);

static void *kz_driver_alloc(kz_driver *driver, int64_t bytes); // NULL if there is no room
static void kz_driver_free(kz_driver *driver, void *memory);
static int kz_driver_clear(kz_thread *thread, kz_driver *driver, void *memory, int64_t bytes);
static int kz_driver_write(kz_thread *thread, kz_driver *driver, void *to, int64_t offset,
                           const void *from, int64_t bytes);
static int kz_driver_read(kz_thread *thread, kz_driver *driver, void *to, void *from, int64_t offset,
                          int64_t bytes);
static int kz_driver_copy(kz_thread *thread, kz_driver *driver, void *to, int64_t to_offset,
                          void *from, int64_t from_offset, int64_t bytes);

// Between these two, the next command is timed with `events`, which start as NULL.
static void kz_driver_start_timing(kz_driver *driver, kz_events *events);
static void kz_driver_stop_timing(kz_driver *driver, kz_events *events);
// Waits for the command, frees the events, and gives its nanoseconds: 0 if they are not known.
static int64_t kz_driver_elapsed(kz_driver *driver, kz_events events);

static inline int64_t kz_least(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t kz_most(int64_t a, int64_t b) { return a < b ? b : a; }
static inline int64_t kz_divide_up(int64_t a, int64_t b) { return a / b + (a % b != 0); }

// A vendor's functions are listed as F(our name, its name, result, parameters), and are loaded from
// `library` into a struct `api`. Libraries stay loaded: drivers run threads of their own.
#define KZ_DECLARE_FUNCTION(member, name, result, parameters) result(*member) parameters;
#define KZ_LOAD_FUNCTION(member, name, result, parameters) \
  if (!(*(void **)&api->member = dlsym(library, #name)))   \
    return kz_fail(thread, "The installed driver is too old: it has no %s.\n", #name);

#endif
