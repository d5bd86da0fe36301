// The state of an open device.
#ifndef KZ_DEVICE_H
#define KZ_DEVICE_H

#include "driver.h"

#define KZ_MOST_TIMINGS 256

// A command whose time has not reached the profile yet.
typedef struct {
  kz_profile *profile;
  const char *label;
  kz_events events;
} kz_timing;

typedef struct {
  int64_t peak_bytes; // the most that arrays have needed at once
  int64_t launches;
} kz_gpu_usage;

typedef struct {
  const kz_gpu_config *config;
  kz_driver *driver;
  kz_limits limits;
  int64_t most_blocks; // 0 unless the user has set it
  int64_t tile_steps, tile_rows;
  kz_gpu_usage usage;
  kz_kernels *built; // a list

  // The call that is under way.
  const kz_module *module;
  kz_kernels *kernels;
  kz_buffer control;
  uint32_t unchecked_launches;

  kz_block *free_blocks;
  int64_t free_bytes, wanted_bytes;

  kz_timing timings[KZ_MOST_TIMINGS];
  int timing_count;
} kz_device;

static inline kz_device *kz_device_of(kz_thread *thread) { return thread->runtime->device; }
static inline kz_driver *kz_driver_of(kz_thread *thread) { return kz_device_of(thread)->driver; }

// Launches the operation's kernel of this name, which must be a string that lasts.
static int kz_run_kernel(kz_thread *thread, const kz_operation *operation, const char *name,
                         kz_grid grid);

static void kz_start_timing(kz_thread *thread, const char *label);
static int kz_stop_timing(kz_thread *thread, int failed);
// Gives one command to the driver. With `-P`, its time on the device goes to the row `label`.
#define KZ_TIMED(thread, label, command) \
  (kz_start_timing(thread, label), kz_stop_timing(thread, command))

#endif
