// Buffers as a thread sees them. The compiler nearly always knows their strides and memory spaces.

typedef struct {
  KZ_GLOBAL kz_u8 *data;
  int stride;
#ifdef KZ_SEPARATE_SPACES
  int is_shared;
  KZ_SHARED kz_u8 *shared;
#endif
} kz_buffer;

// An element of a buffer that is surely not in shared memory.
#define KZ_AT(type, buffer, index) ((KZ_GLOBAL type *)(buffer).data)[(index) * (buffer).stride]

// Runs a statement in which `at` points to an element of any buffer.
#ifdef KZ_SEPARATE_SPACES
#define KZ_WITH_ADDRESS(type, buffer, index, statement)               \
  if ((buffer).is_shared) {                                           \
    KZ_SHARED type *at = (KZ_SHARED type *)(buffer).shared + (index); \
    statement;                                                        \
  } else {                                                            \
    KZ_GLOBAL type *at = &KZ_AT(type, buffer, index);                 \
    statement;                                                        \
  }
#else
#define KZ_WITH_ADDRESS(type, buffer, index, statement) \
  {                                                     \
    type *at = &KZ_AT(type, buffer, index);             \
    statement;                                          \
  }
#endif

KZ_INLINE kz_buffer kz_whole(KZ_GLOBAL kz_u8 *data) {
  kz_buffer buffer = {data, 1};
  return buffer;
}

KZ_INLINE kz_buffer kz_shared(kz_context *context, kz_i32 offset) {
  KZ_SHARED kz_u8 *data = (KZ_SHARED kz_u8 *)context->shared + offset;
#ifdef KZ_SEPARATE_SPACES
  kz_buffer buffer = {0, 1, 1, data};
  return buffer;
#else
  return kz_whole(data);
#endif
}

// The private arrays of a warp are interleaved, so that its threads touch neighbouring addresses.
KZ_INLINE kz_buffer kz_private(kz_context *context, kz_i64 place, int element_size) {
  kz_i64 offset = place * KZ_WARP + KZ_THREAD % KZ_WARP * element_size;
  kz_buffer buffer = {context->private_memory + offset, KZ_WARP};
  return buffer;
}

// `place` is the sum of the element sizes of the owner's elastic arrays before this one.
KZ_INLINE kz_buffer kz_elastic(kz_context *context, int owner, int place, int element_size) {
  kz_i64 offset = place * context->capacity[owner];
  if (owner == KZ_OF_BLOCK) return kz_whole(context->block_memory + offset);
  return kz_private(context, context->elastic_place + offset, element_size);
}

// The product of two sizes, or the largest number where that overflows.
KZ_INLINE kz_i64 kz_count(kz_i64 a, kz_i64 b) {
  kz_i64 product = kz_mul_i64(a, b);
  return kz_mul_hi_i64(a, b) == product >> 63 ? product : 0x7fffffffffffffff;
}

// Fails if an elastic array is too long. The host then makes room, and runs the kernel again.
KZ_INLINE int kz_lacks_room(kz_context *context, int owner, kz_i64 count) {
  if (count <= context->capacity[owner]) return 0;
  KZ_GLOBAL kz_u64 *wanted = &KZ_FAILURE.wanted[owner];
  for (kz_u64 seen = KZ_PEEK_u64(wanted); seen < (kz_u64)count;)
    seen = KZ_COMPARE_SWAP_u64(wanted, seen, (kz_u64)count);
  if (!context->failed) kz_fail(context, -1);
  return 1;
}
