// What all kernels share: their parameters, private arrays, failures and division.
//
// The other files here are templates. Each is pasted once for every operation that uses it, after:
//   KZ(name)        the operation's own name for `name`
//   KZ_BLOCK_LIMIT  the most threads that it wants in a block
//   KZ_PARAMETERS   what it captures, with a comma before each; KZ_ARGUMENTS passes them on
// Generated functions give their results through pointers, and leave them alone if a check fails.

#define KZ_BLOCK (KZ_BLOCK_LIMIT < KZ_DEVICE_BLOCK ? KZ_BLOCK_LIMIT : KZ_DEVICE_BLOCK)

typedef struct {
  KZ_GLOBAL kz_control *control;
  KZ_GLOBAL kz_u8 *private_memory; // of this thread's warp
  KZ_SHARED kz_u64 *shared;
  kz_u32 serial;
  int failed;    // such a thread still takes part in barriers, but stores nothing more
  int reporting; // whether its failure was the first
} kz_context;

#define KZ_SCOPE kz_context *context KZ_PARAMETERS
#define KZ_PASS context KZ_ARGUMENTS

#define KZ_KERNEL(name)                                                                       \
  KZ_KERNEL_HEAD KZ(name)(KZ_GLOBAL kz_control *control, KZ_GLOBAL kz_u8 *private_memory,     \
                          KZ_GLOBAL kz_u64 *work, kz_launch launch KZ_PARAMETERS              \
                          KZ_DYNAMIC_SHARED_PARAMETER)

// A kernel does nothing after an earlier one has failed. A failure in this very kernel has its own
// serial number, so all threads of a block decide alike, and none is left at a barrier.
#define KZ_ENTER                                                                         \
  KZ_DYNAMIC_SHARED                                                                      \
  if (launch.serial > 1 && control->report.failure.launch - 1 < launch.serial - 1) return; \
  kz_i64 warp_start = KZ_BLOCK_INDEX * KZ_BLOCK + (KZ_THREAD & -KZ_WARP);                \
  kz_context own_context = {control, private_memory + warp_start * launch.private_bytes, \
                            dynamic_shared, launch.serial, 0, 0};                        \
  kz_context *context = &own_context;

// A buffer as a thread sees it. The compiler nearly always knows the stride.
typedef struct {
  KZ_GLOBAL kz_u8 *data;
  int stride;
} kz_buffer;

#define KZ_AT(type, buffer, index) ((KZ_GLOBAL type *)(buffer).data)[(index) * (buffer).stride]

KZ_INLINE kz_buffer kz_whole(KZ_GLOBAL kz_u8 *data) {
  kz_buffer buffer = {data, 1};
  return buffer;
}

// The private arrays of a warp are interleaved, so that its threads touch neighbouring addresses.
KZ_INLINE kz_buffer kz_private(kz_context *context, kz_i64 place, int element_size) {
  kz_i64 offset = place * KZ_WARP + KZ_THREAD % KZ_WARP * element_size;
  kz_buffer buffer = {context->private_memory + offset, KZ_WARP};
  return buffer;
}

#define KZ_RESULT(type, position) (*(KZ_GLOBAL type *)&context->control->report.results[position])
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

KZ_INLINE kz_i64 kz_divide(kz_i64 dividend, kz_divisor by) {
  return (kz_i64)((kz_mul_hi_u64(dividend, by.multiplier) + dividend) >> (int)by.shift);
}
