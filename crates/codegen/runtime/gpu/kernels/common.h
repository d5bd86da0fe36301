// What all kernels share: their parameters, arrays, failures and division.
//
// The other files here are templates. Each is pasted once for every operation that uses it, after:
//   KZ(name)        the operation's own name for `name`
//   KZ_BLOCK_LIMIT  the most threads that it wants in a block
//   KZ_THREADS      the threads in a block: KZ_BLOCK, or fewer if the launch chooses
//   KZ_HEAD         KZ_KERNEL_HEAD, or KZ_ANY_SIZE_HEAD if the launch chooses
//   KZ_PARAMETERS   what it captures, with a comma before each; KZ_ARGUMENTS passes them on
//   KZ_BUFFERS      declares a kz_buffer for each array among them
// Generated functions give their results through pointers, and leave them alone if a check fails.

#define KZ_BLOCK (KZ_BLOCK_LIMIT < KZ_DEVICE_BLOCK ? KZ_BLOCK_LIMIT : KZ_DEVICE_BLOCK)

typedef struct {
  KZ_GLOBAL kz_control *control;
  KZ_GLOBAL kz_u8 *private_memory; // of this thread's warp
  KZ_SHARED kz_u64 *shared;
  kz_i64 elastic_place, capacity[KZ_OWNERS];
  kz_u32 serial;
  int failed;    // such a thread still takes part in barriers, but stores nothing more
  int reporting; // whether its failure was the first
  int pass;      // of a histogram
  // The rest is for blocks.h.
  KZ_GLOBAL kz_u8 *block_memory;
  KZ_SHARED void *exchange;
  KZ_SHARED kz_u64 *results;
  KZ_SHARED int *failures;
  int turn;
} kz_context;

#define KZ_SCOPE kz_context *context KZ_PARAMETERS
#define KZ_PASS context KZ_ARGUMENTS

#define KZ_KERNEL(name)                                                                \
  KZ_HEAD KZ(name)(KZ_GLOBAL kz_control *control, KZ_GLOBAL kz_u8 *private_memory,     \
                   KZ_GLOBAL kz_u64 *work, kz_launch launch KZ_PARAMETERS              \
                   KZ_DYNAMIC_SHARED_PARAMETER)

// A kernel does nothing after an earlier one has failed. A failure in this very kernel has its own
// serial number, so all threads of a block decide alike, and none is left at a barrier.
#define KZ_ENTER                                                                           \
  KZ_DYNAMIC_SHARED                                                                        \
  if (launch.serial > 1 && control->report.failure.launch - 1 < launch.serial - 1) return; \
  kz_i64 warp_start = KZ_BLOCK_INDEX * KZ_THREADS + (KZ_THREAD & -KZ_WARP);                \
  kz_context own_context = {control, private_memory + warp_start * launch.private_bytes,   \
                            dynamic_shared, launch.elastic_place,                          \
                            {launch.capacity[0], launch.capacity[1]}, launch.serial};      \
  kz_context *context = &own_context;

#define KZ_RESULT(type, position) (*(KZ_GLOBAL type *)&context->control->report.results[position])
#define KZ_BLOCK_RESULT(type, position) (*(KZ_SHARED type *)&context->results[position])
#define KZ_FAILURE (context->control->report.failure)

// Whether this thread is the first to fail, and must add the check's values.
KZ_INLINE int kz_fail(kz_context *context, int check) {
  context->failed = 1;
  context->reporting = KZ_COMPARE_SWAP_u32(&KZ_FAILURE.launch, 0, context->serial) == 0;
  if (context->reporting) KZ_FAILURE.check = check;
  return context->reporting;
}

KZ_INLINE void kz_add_frame(kz_context *context, int call) {
  if (context->reporting && KZ_FAILURE.frame_count < KZ_FAILURE_FRAMES)
    KZ_FAILURE.frames[KZ_FAILURE.frame_count++] = call;
}

// A barrier that tells every thread of the block whether any has failed. Two flags take turns, so
// that a fast thread's next failure cannot reach a slow one that is still reading this answer.
KZ_INLINE int kz_block_has_failed(kz_context *context) {
  KZ_SHARED int *flag = context->failures + (context->turn ^= 1);
  if (context->failed) *flag = 1;
  KZ_FULL_BARRIER();
  return *flag;
}

KZ_INLINE kz_i64 kz_divide(kz_i64 dividend, kz_divisor by) {
  return (kz_i64)((kz_mul_hi_u64(dividend, by.multiplier) + dividend) >> (int)by.shift);
}

#include "buffers.h"
#include "atomics.h"
