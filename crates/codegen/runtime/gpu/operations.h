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
  bool across;     // a reduction whose neighbours in memory belong to neighbouring segments
  bool may_wait;   // a scan whose blocks can wait for each other on any device of this back end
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
  int64_t block; // its threads, if the launch chooses them; otherwise 0
  kz_argument *arguments;
  int argument_count;
  const char *site; // its source position
} kz_operation;

KZ_API kz_divisor kz_divisor_of(int64_t divisor);
// Gives each thread an array of its own. Returns its place among them.
KZ_API int64_t kz_reserve_private(kz_operation *operation, int64_t count, int64_t element_size);
// Gives each block an array in shared memory. Returns its offset.
KZ_API int32_t kz_reserve_shared(kz_operation *operation, int64_t bytes);
// Gives each block copies of a histogram, if they fit and pay. A `repeatable` kernel does nothing
// but fill this histogram, so it can make several passes.
KZ_API kz_bins kz_reserve_bins(kz_thread *thread, kz_operation *operation, int64_t bins,
                               int64_t slot_size, bool repeatable);

// The room that an array takes among others. Its length can be absurd where a check will fail
// before the array is made.
static inline int64_t kz_padded_bytes(int64_t count, int64_t element_size) {
  const int64_t beyond_any_device = (int64_t)1 << 46;
  return (kz_min_i64(kz_count(kz_max_i64(count, 0), element_size), beyond_any_device) + 7) & -8;
}

KZ_API int kz_gpu_map(kz_thread *thread, kz_operation *operation);
// `launch.part_length` is the widest operation inside it.
KZ_API int kz_gpu_blocks(kz_thread *thread, kz_operation *operation);
KZ_API int kz_gpu_reduce(kz_thread *thread, kz_operation *operation);
KZ_API int kz_gpu_scan(kz_thread *thread, kz_operation *operation);
KZ_API int kz_gpu_tile(kz_thread *thread, kz_operation *operation);
KZ_API int kz_gpu_transpose(kz_thread *thread, kz_operation *operation);
// Waits for the scalars that the last operation has left, each at the start of a word.
KZ_API int kz_gpu_results(kz_thread *thread, uint64_t *words, int count);

// Of an operation whose arrays have sizes that only its kernels know.
typedef struct {
  int (*run)(kz_thread *thread, kz_operation *operation);
  int bytes[KZ_OWNERS];     // the sum of their element sizes
  const kz_buffer *spoiled; // by an attempt that runs out of room
  int spoiled_count;
} kz_elastic_arrays;

KZ_API int kz_gpu_run_elastic(kz_thread *thread, kz_operation *operation,
                              const kz_elastic_arrays *arrays);

// The choice between a version of a nest, which gives each iteration a thread or a block, and the
// versions after it.
typedef struct {
  const char *name;
  enum { KZ_BY_THREADS = 1, KZ_BY_BLOCKS, KZ_BY_ROWS } version; // by rows, `inner` is their mean
  int64_t usual;        // the iterations that fill a device
  int64_t outer, inner; // the nest's iterations, and the threads that one could keep busy
  int64_t row;          // the longest that one iteration goes along
  int64_t shared_bytes; // of the block-level version, if it is this one or the only other
} kz_threshold;

KZ_API bool kz_gpu_choose(kz_thread *thread, const kz_threshold *nest);

#endif
