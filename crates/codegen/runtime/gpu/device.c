// Opens and closes the device, and brings back what kernels report: scalars and failed checks.
#include "driver.h"

#define KZ_LARGEST_BLOCK 1024

// Blocks hold a power of two of threads, and at least a warp.
static int kz_choose_block(kz_thread *thread, kz_limits *limits) {
  if (limits->block < KZ_WARP)
    return kz_fail(thread, "%s runs blocks of %" PRId64 " threads, and %d are needed.\n",
                   limits->name, limits->block, KZ_WARP);
  int64_t wanted = kz_tuning(thread, "default_thread_block_size",
                             kz_tuning(thread, "default_group_size", KZ_LARGEST_BLOCK));
  int64_t block = KZ_WARP;
  while (2 * block <= kz_least(wanted, limits->block)) block *= 2;
  limits->block = block;
  return 0;
}

static int kz_build_kernels(kz_thread *thread, kz_device *device) {
  int count = device->module->operation_count;
  if (count == 0) return 0;
  if (!(device->kernels = calloc((size_t)count, sizeof *device->kernels)))
    return kz_fail(thread, "Out of memory.\n");
  char definition[64];
  snprintf(definition, sizeof definition, "-DKZ_DEVICE_BLOCK=%" PRId64, device->limits.block);
  const char *source = thread->runtime->program->device->source;
  if (device->driver->build(thread, device->state, source, definition)) return 1;
  device->control = kz_gpu_alloc(thread, 1, sizeof(kz_control));
  return !device->control.block ||
         device->driver->clear(thread, device->state, device->control.data, sizeof(kz_control));
}

int kz_gpu_open(kz_thread *thread, const kz_module *module) {
  kz_device *device = thread->runtime->device = calloc(1, sizeof *device);
  if (!device) return kz_fail(thread, "Out of memory.\n");
  device->module = module;
  device->driver = module->driver;
  device->most_blocks =
      kz_tuning(thread, "default_num_thread_blocks", kz_tuning(thread, "default_num_groups", 0));
  if (device->driver->open(thread, &device->state, &device->limits)) return 1;
  if (thread->runtime->logging) fprintf(stderr, "Using %s.\n", device->limits.name);
  return kz_choose_block(thread, &device->limits) || kz_build_kernels(thread, device);
}

void kz_gpu_close(kz_thread *thread) {
  kz_device *device = kz_device_of(thread);
  kz_release(thread, device->control.block);
  kz_empty_pool(device);
  device->driver->close(device->state);
  free(device->kernels);
  free(device);
  thread->runtime->device = NULL;
}

static int kz_explain_failure(kz_thread *thread, kz_device *device, const kz_failure *failure) {
  if (device->driver->clear(thread, device->state, device->control.data, sizeof *failure)) return 1;
  device->module->explain(thread, failure->check, failure->values);
  for (int i = 0; i < failure->frame_count; i++)
    device->module->explain(thread, failure->frames[i], NULL);
  return 1;
}

int kz_gpu_results(kz_thread *thread, uint64_t *words, int count) {
  kz_device *device = kz_device_of(thread);
  kz_report report;
  size_t bytes = (size_t)count * sizeof *words;
  if (device->driver->read(thread, device->state, &report, device->control.data, 0,
                           offsetof(kz_report, results) + bytes))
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
  if (device->unchecked_launches > 0) return kz_gpu_check(thread);
  return device->driver->wait(thread, device->state);
}
