// What generated host code asks of a GPU. Failures are reported as in `runtime.h`.
#ifndef KZ_GPU_H
#define KZ_GPU_H

#include "../runtime.h"
#include "../scalar.h"
#include "launch.h"

typedef struct kz_driver kz_driver;
extern const kz_driver kz_cuda_driver, kz_opencl_driver;

// How the kernels of one segmented operation were generated.
typedef struct {
  int block;       // the most threads in a block
  int items;       // elements that a thread of a scan or a light map takes at once
  int rows, columns; // results for each thread of a tile
  int value_bytes; // of a fold's operands
  bool commutative;
  bool fallible;
} kz_operation_form;

typedef struct {
  const kz_driver *driver;
  int operation_count;
  const kz_operation_form *forms;
  // Fails with the message of a check, or adds the position of a call to the failure.
  int (*explain)(kz_thread *thread, int check, const int64_t *values);
} kz_module;

int kz_gpu_open(kz_thread *thread, const kz_module *module);
void kz_gpu_close(kz_thread *thread);
int kz_gpu_finish(kz_thread *thread);
// Reports a check that has failed in a kernel. It waits only if one may have.
int kz_gpu_check(kz_thread *thread);

// Memory. Offsets and lengths are in bytes.

kz_buffer kz_gpu_alloc(kz_thread *thread, int64_t count, int64_t element_size);
kz_buffer kz_gpu_upload(kz_thread *thread, const void *data, int64_t bytes);
int kz_gpu_download(kz_thread *thread, void *data, kz_buffer buffer, int64_t bytes);
int kz_gpu_load(kz_thread *thread, void *value, kz_buffer from, int64_t offset, int64_t bytes);
int kz_gpu_store(kz_thread *thread, kz_buffer to, int64_t offset, const void *value, int64_t bytes);
int kz_gpu_move(kz_thread *thread, kz_buffer to, int64_t to_offset, kz_buffer from,
                int64_t from_offset, int64_t bytes);

// Copies buffers to the host, for code that cannot be a kernel. Aliases share their copy.
int kz_gpu_copy_out(kz_thread *thread, const kz_buffer *buffers, kz_buffer *copies, int count);
// Writes the copies back, and releases them.
int kz_gpu_copy_back(kz_thread *thread, const kz_buffer *buffers, kz_buffer *copies, int count);

// Operations

typedef struct {
  const void *value;
  size_t size;
} kz_argument;

#define KZ_ARGUMENT(variable) {&variable, sizeof variable}

// The first arguments of every kernel are filled in by the runtime.
#define KZ_COMMON_ARGUMENTS 4

typedef struct {
  int number;
  kz_launch launch; // generated code sets the sizes of the space
  int64_t shared_bytes;
  kz_argument *arguments;
  int argument_count;
} kz_operation;

kz_divisor kz_divisor_of(int64_t divisor);
// Gives each thread an array of its own. Returns its place among them.
int64_t kz_reserve_private(kz_operation *operation, int64_t count, int64_t element_size);
// Gives each block a copy of a histogram, if that fits and pays. Returns its offset, or -1.
int64_t kz_reserve_bins(kz_thread *thread, kz_operation *operation, int64_t bins, int64_t bin_size);

int kz_gpu_map(kz_thread *thread, kz_operation *operation);
int kz_gpu_reduce(kz_thread *thread, kz_operation *operation);
int kz_gpu_scan(kz_thread *thread, kz_operation *operation);
int kz_gpu_tile(kz_thread *thread, kz_operation *operation);
int kz_gpu_transpose(kz_thread *thread, kz_operation *operation);
// Waits for the scalars that the last operation has left, each at the start of a word.
int kz_gpu_results(kz_thread *thread, uint64_t *words, int count);

#endif
