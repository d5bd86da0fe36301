// Opens and closes the device, and brings back what kernels report: scalars and failed checks.
#include "device.h"

#include "choice.c"
#include "device_memory.c"
#include "timing.c"
#include "transfers.c"
#include "modules.c"
#include "operations.c"
#include "space.c"

#define KZ_LARGEST_BLOCK 1024

// The power of two from `least` to `most` that is nearest below a wish. 0 wishes for the most.
static int64_t kz_power_of_two(int64_t wish, int64_t least, int64_t most) {
  if (wish > 0) most = kz_least(most, wish);
  while (2 * least <= most) least *= 2;
  return least;
}

static int kz_choose_grid(kz_thread *thread, kz_device *device) {
  kz_limits *limits = &device->limits;
  if (limits->block < KZ_WARP)
    return kz_fail(thread, "%s runs blocks of %" PRId64 " threads, and %d are needed.\n",
                   limits->name, limits->block, KZ_WARP);
  int64_t wanted = kz_tuning(thread, "default_thread_block_size",
                             kz_tuning(thread, "default_group_size", 0));
  limits->block = kz_power_of_two(wanted, KZ_WARP, kz_least(limits->block, KZ_LARGEST_BLOCK));
  limits->threads_per_processor = kz_most(limits->threads_per_processor, limits->block);
  device->tile_steps = kz_power_of_two(kz_tuning(thread, "default_tile_size", 0), 4, 16);
  device->tile_rows = kz_power_of_two(kz_tuning(thread, "default_reg_tile_size", 0), 1, 8);
  device->most_blocks = kz_tuning(
      thread, "default_num_thread_blocks",
      kz_tuning(thread, "default_grid_size", kz_tuning(thread, "default_num_groups", 0)));
  return 0;
}

static int kz_prepare_device(kz_thread *thread, kz_device *device) {
  const kz_gpu_config *config = device->config;
  int offer = 0;
  if (kz_driver_connect(thread, &device->driver) ||
      (!config->queue && kz_choose_offer(thread, device->driver, config, &offer)) ||
      kz_driver_open(thread, device->driver, offer, config, &device->limits) ||
      kz_choose_grid(thread, device))
    return 1;
  if (thread->runtime->logging) fprintf(thread->runtime->log, "Using %s.\n", device->limits.name);
  device->control = kz_gpu_alloc(thread, 1, sizeof(kz_control));
  return !device->control.block || kz_gpu_clear(thread, device->control, sizeof(kz_control));
}

int kz_gpu_open(kz_thread *thread, const kz_gpu_config *config) {
  kz_device *device = thread->runtime->device = calloc(1, sizeof *device);
  if (!device) return kz_out_of_memory(thread);
  device->config = config;
  return kz_prepare_device(thread, device) ? (kz_gpu_close(thread), 1) : 0;
}

void kz_gpu_close(kz_thread *thread) {
  kz_device *device = kz_device_of(thread);
  if (!device) return;
  kz_collect_timings(device);
  while (device->built) kz_gpu_unload(thread, device->built);
  kz_release(thread, device->control.block);
  kz_gpu_trim(thread);
  if (device->driver) kz_driver_close(device->driver);
  free(device);
  thread->runtime->device = NULL;
}

void kz_gpu_begin(kz_thread *thread, kz_kernels *kernels) {
  kz_device *device = kz_device_of(thread);
  device->kernels = kernels;
  device->module = kernels->module;
}

static int kz_explain_failure(kz_thread *thread, kz_device *device, const kz_failure *failure) {
  if (kz_gpu_clear(thread, device->control, sizeof *failure)) return 1;
  device->module->explain(thread, failure->check, failure->values);
  for (int i = 0; i < failure->frame_count; i++)
    device->module->explain(thread, failure->frames[i], NULL);
  return 1;
}

int kz_gpu_results(kz_thread *thread, uint64_t *words, int count) {
  kz_device *device = kz_device_of(thread);
  kz_report report;
  size_t bytes = (size_t)count * sizeof *words;
  if (kz_read_device(thread, &report, device->control, 0, offsetof(kz_report, results) + bytes))
    return 1;
  device->unchecked_launches = 0;
  if (report.failure.launch) return kz_explain_failure(thread, device, &report.failure);
  if (count > 0) memcpy(words, report.results, bytes);
  return 0;
}

int kz_gpu_check(kz_thread *thread) {
  return kz_device_of(thread)->unchecked_launches > 0 && kz_gpu_results(thread, NULL, 0);
}

int kz_gpu_finish(kz_thread *thread) {
  kz_device *device = kz_device_of(thread);
  int failed = device->unchecked_launches > 0 ? kz_gpu_check(thread)
                                              : kz_driver_wait(thread, device->driver);
  kz_collect_timings(device);
  return failed;
}

// If the driver fails here too, it is broken for good, and its message replaces the call's.
void kz_gpu_abandon(kz_thread *thread) {
  kz_device *device = kz_device_of(thread);
  if (device->unchecked_launches > 0) kz_gpu_clear(thread, device->control, sizeof(kz_failure));
  device->unchecked_launches = 0;
  kz_collect_timings(device);
}
