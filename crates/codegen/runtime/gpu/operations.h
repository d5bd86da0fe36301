// How generated host code runs a segmented operation on a GPU.
#ifndef KZ_OPERATIONS_H
#define KZ_OPERATIONS_H

#include "../runtime.h"
#include "../scalar.h"
#include "launch.h"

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
  const char *site; // its source position
} kz_operation;

KZ_API kz_divisor kz_divisor_of(int64_t divisor);
// Gives each thread an array of its own. Returns its place among them.
KZ_API int64_t kz_reserve_private(kz_operation *operation, int64_t count, int64_t element_size);
// Gives each block a copy of a histogram, if that fits and pays. Returns its offset, or -1.
KZ_API int64_t kz_reserve_bins(kz_thread *thread, kz_operation *operation, int64_t bins,
                               int64_t bin_size);

KZ_API int kz_gpu_map(kz_thread *thread, kz_operation *operation);
KZ_API int kz_gpu_reduce(kz_thread *thread, kz_operation *operation);
KZ_API int kz_gpu_scan(kz_thread *thread, kz_operation *operation);
KZ_API int kz_gpu_tile(kz_thread *thread, kz_operation *operation);
KZ_API int kz_gpu_transpose(kz_thread *thread, kz_operation *operation);
// Waits for the scalars that the last operation has left, each at the start of a word.
KZ_API int kz_gpu_results(kz_thread *thread, uint64_t *words, int count);

#endif
