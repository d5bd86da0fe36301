// The space where arrays live, for the GPU back ends.
#include "../internal.h"
#include "device.h"

static int kz_space_load(kz_thread *thread, kz_instance *instance) {
  if (!thread->runtime->device && kz_gpu_open(thread, thread->runtime->gpu)) return 1;
  return !(instance->kernels = kz_gpu_build(thread, instance->program->module));
}

static void kz_space_unload(kz_thread *thread, kz_instance *instance) {
  if (instance->kernels) kz_gpu_unload(thread, instance->kernels);
}

static void kz_space_begin(kz_thread *thread, kz_instance *instance) {
  kz_gpu_begin(thread, instance->kernels);
}

static int kz_space_finish(kz_thread *thread) {
  return thread->runtime->device && kz_gpu_finish(thread);
}

static void kz_space_abandon(kz_thread *thread) { kz_gpu_abandon(thread); }

static void kz_space_trim(kz_thread *thread) {
  kz_device *device = kz_device_of(thread);
  if (device) kz_gpu_trim(thread), device->usage.peak_bytes = device->wanted_bytes;
}

static void kz_space_print_usage(kz_thread *thread, FILE *out) {
  kz_gpu_usage usage = kz_device_of(thread)->usage;
  fprintf(out,
          "Launched %" PRId64 " kernels. Arrays needed at most %" PRId64 " bytes of device memory.\n",
          usage.launches, usage.peak_bytes);
}

static void kz_space_close(kz_thread *thread) {
  const kz_runtime *runtime = thread->runtime;
  if (runtime->device && runtime->logging) kz_space_print_usage(thread, runtime->log);
  kz_gpu_close(thread);
}

static inline int64_t kz_device_peak(kz_thread *thread) {
  return kz_device_of(thread)->usage.peak_bytes;
}

static kz_buffer kz_space_alloc(kz_thread *thread, int64_t bytes) {
  if (thread->runtime->device) return kz_gpu_alloc(thread, bytes, 1);
  kz_refuse(thread, "No program has opened a device yet.\n");
  return (kz_buffer){NULL, NULL};
}

static int kz_space_write(kz_thread *thread, kz_buffer to, int64_t offset, const void *from,
                          int64_t bytes) {
  return kz_gpu_store(thread, to, offset, from, bytes);
}

static int kz_space_read(kz_thread *thread, void *to, kz_buffer from, int64_t offset,
                         int64_t bytes) {
  return kz_gpu_load(thread, to, from, offset, bytes);
}

static int kz_space_move(kz_thread *thread, kz_buffer to, int64_t to_offset, kz_buffer from,
                         int64_t from_offset, int64_t bytes) {
  return kz_gpu_move(thread, to, to_offset, from, from_offset, bytes);
}
