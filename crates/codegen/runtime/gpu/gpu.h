// What generated host code and its callers ask of a GPU. Failures are reported as in `runtime.h`.
//
// A runtime has one device, which holds the kernels of any number of programs. Any thread may use
// it, but only one at a time.
#ifndef KZ_GPU_H
#define KZ_GPU_H

#include "config.h"
#include "operations.h"

// A program's kernels, as they were generated.
typedef struct {
  const char *source;
  bool uses_f64;
  int operation_count;
  const kz_operation_form *forms;
  // Fails with the message of a check, or adds the position of a call to the failure.
  int (*explain)(kz_thread *thread, int check, const int64_t *values);
} kz_module;

// A module that has been built for a device.
typedef struct kz_kernels kz_kernels;

// The configuration must outlive the device. A failure leaves nothing open.
KZ_API int kz_gpu_open(kz_thread *thread, const kz_gpu_config *config);
// Its arrays must have been released. It does nothing where no device is open.
KZ_API void kz_gpu_close(kz_thread *thread);

// NULL on failure. Otherwise this also begins a call.
KZ_API kz_kernels *kz_gpu_build(kz_thread *thread, const kz_module *module);
KZ_API void kz_gpu_unload(kz_thread *thread, kz_kernels *kernels);

// Begins a call of the program that these kernels belong to.
KZ_API void kz_gpu_begin(kz_thread *thread, kz_kernels *kernels);
// Reports a check that has failed in a kernel. It waits only if one may have.
KZ_API int kz_gpu_check(kz_thread *thread);
// Waits for the device, reports a failed check, and adds the device's timings to the profile.
KZ_API int kz_gpu_finish(kz_thread *thread);
// Makes the device fit for use after a failed call.
KZ_API void kz_gpu_abandon(kz_thread *thread);

// Gives the pool of free memory back to the driver.
KZ_API void kz_gpu_trim(kz_thread *thread);

// Memory. Offsets and lengths are in bytes.

KZ_API kz_buffer kz_gpu_alloc(kz_thread *thread, int64_t count, int64_t element_size);
KZ_API int kz_gpu_clear(kz_thread *thread, kz_buffer buffer, int64_t bytes);
KZ_API kz_buffer kz_gpu_upload(kz_thread *thread, const void *data, int64_t bytes);
KZ_API int kz_gpu_download(kz_thread *thread, void *data, kz_buffer buffer, int64_t bytes);
KZ_API int kz_gpu_load(kz_thread *thread, void *value, kz_buffer from, int64_t offset,
                       int64_t bytes);
KZ_API int kz_gpu_store(kz_thread *thread, kz_buffer to, int64_t offset, const void *value,
                        int64_t bytes);
KZ_API int kz_gpu_move(kz_thread *thread, kz_buffer to, int64_t to_offset, kz_buffer from,
                       int64_t from_offset, int64_t bytes);

// Copies buffers to the host, for code that cannot be a kernel. Aliases share their copy.
KZ_API int kz_gpu_copy_out(kz_thread *thread, const kz_buffer *buffers, kz_buffer *copies,
                           int count);
// Writes the copies back, and releases them.
KZ_API int kz_gpu_copy_back(kz_thread *thread, const kz_buffer *buffers, kz_buffer *copies,
                            int count);

#endif
