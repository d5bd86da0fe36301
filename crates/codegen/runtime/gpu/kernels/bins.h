// Combining writes to the bins of a histogram: the hardware's atomic operation, else compare-and-swap,
// else locks. Where the host has found room, a block first collects them in shared memory. It needs:
//   KZ_BINS(name), KZ_BINS(value), KZ_BINS(neutral), KZ_BINS(combine)
//   KZ_FIELDS(F)    F(field, type, buffer, start) for each array; KZ_FIELD_COUNT of them
//   KZ_BIN_COUNT, and KZ_BIN_OFFSET: the place of the block's copy, or -1
//   KZ_BIN_WORD     _u32 or _u64, if a bin fits in one
//   KZ_HARDWARE     the atomic operation, if there is one

#ifndef KZ_PASTE
#define KZ_PASTE_NOW(a, b) a##b
#define KZ_PASTE(a, b) KZ_PASTE_NOW(a, b)
#define KZ_WORD KZ_PASTE(kz, KZ_BIN_WORD)
#define KZ_PEEK KZ_PASTE(KZ_PEEK, KZ_BIN_WORD)
#define KZ_COMPARE_SWAP KZ_PASTE(KZ_COMPARE_SWAP, KZ_BIN_WORD)
#define KZ_COPY ((KZ_SHARED KZ_WORD *)(context->shared + KZ_BIN_OFFSET / 8))

// Combines `value` with the bin that lies `shift` bits up in a word. One that does not change is
// not written, which spares most of the traffic of a minimum or maximum.
#define KZ_SWAP_IN(word, shift)                                                        \
  for (KZ_WORD seen = KZ_PEEK(word);;) {                                               \
    KZ_WORD old = seen, bits = old >> (shift);                                         \
    KZ_BINS(value) sum = KZ_BINS(unpack)(bits);                                        \
    KZ_BINS(combine)(KZ_PASS, sum, value, &sum);                                       \
    KZ_WORD changed = old ^ ((KZ_BINS(pack)(sum, bits) ^ bits) << (shift));            \
    if (changed == old || (seen = KZ_COMPARE_SWAP(word, old, changed)) == old) break;  \
  }

// Only atomic operations are sure to bypass the caches, so bins under a lock use them too.
KZ_INLINE kz_u64 kz_read_locked(KZ_GLOBAL kz_u8 *data, kz_i64 offset, int bytes) {
  KZ_GLOBAL kz_u32 *word = (KZ_GLOBAL kz_u32 *)data + (offset >> 2);
  kz_u64 bits = KZ_PEEK_u32(word) >> 8 * (int)(offset & 3);
  return bytes == 8 ? bits | (kz_u64)KZ_PEEK_u32(word + 1) << 32 : bits;
}

KZ_INLINE void kz_flip_locked(KZ_GLOBAL kz_u8 *data, kz_i64 offset, kz_u64 flips) {
  KZ_GLOBAL kz_u32 *word = (KZ_GLOBAL kz_u32 *)data + (offset >> 2);
  if ((kz_u32)flips) KZ_ATOMIC_xor_u32(word, (kz_u32)flips << 8 * (int)(offset & 3));
  if (flips >> 32) KZ_ATOMIC_xor_u32(word + 1, (kz_u32)(flips >> 32));
}

#define KZ_SET_FIELD(field, type, buffer, start) either.value.field = value.field;
#define KZ_ADD_SHARED(field, type, buffer, start) KZ_HARDWARE((KZ_SHARED type *)KZ_COPY + bin, value.field);
#define KZ_ADD_GLOBAL(field, type, buffer, start) KZ_HARDWARE((KZ_GLOBAL type *)buffer + start + bin, value.field);
#define KZ_SWAP_GLOBAL(field, type, buffer, start)                                   \
  kz_u64 offset = (start + bin) * sizeof(type);                                      \
  KZ_SWAP_IN((KZ_GLOBAL KZ_WORD *)buffer + offset / sizeof(KZ_WORD),            \
             8 * (int)(offset % sizeof(KZ_WORD)))
#define KZ_READ_FIELD(field, type, buffer, start)                                    \
  union { kz_u64 bits; type number; } old_##field, new_##field;                      \
  old_##field.bits = kz_read_locked(buffer, (start + bin) * sizeof(type), sizeof(type)); \
  sum.field = old_##field.number;
#define KZ_WRITE_FIELD(field, type, buffer, start)                                   \
  new_##field.bits = old_##field.bits;                                               \
  new_##field.number = sum.field;                                                    \
  kz_flip_locked(buffer, (start + bin) * sizeof(type), old_##field.bits ^ new_##field.bits);
#endif

#ifdef KZ_BIN_WORD
typedef union {
  KZ_WORD bits;
  KZ_BINS(value) value;
} KZ_BINS(either);

KZ_INLINE KZ_BINS(value) KZ_BINS(unpack)(KZ_WORD bits) {
  KZ_BINS(either) either = {bits};
  return either.value;
}

// Bits that the value does not use come from `rest`.
KZ_INLINE KZ_WORD KZ_BINS(pack)(KZ_BINS(value) value, KZ_WORD rest) {
  KZ_BINS(either) either = {rest};
  KZ_FIELDS(KZ_SET_FIELD)
  return either.bits;
}

KZ_INLINE KZ_WORD KZ_BINS(empty)(KZ_SCOPE) {
  KZ_BINS(value) neutral;
  KZ_BINS(neutral)(KZ_PASS, &neutral);
  return KZ_BINS(pack)(neutral, 0);
}
#endif

KZ_INLINE void KZ_BINS(update_global)(KZ_SCOPE, kz_i64 bin, KZ_BINS(value) value) {
#if defined(KZ_HARDWARE)
  KZ_FIELDS(KZ_ADD_GLOBAL)
#elif KZ_FIELD_COUNT == 1
  KZ_FIELDS(KZ_SWAP_GLOBAL)
#else
  // The holder finishes inside the loop, since a warp may wait there for all of its threads.
  KZ_GLOBAL kz_u32 *lock = context->control->locks + (bin & (KZ_LOCKS - 1));
  for (volatile int done = 0; !done;) {
    if (KZ_COMPARE_SWAP_u32(lock, 0, 1) == 0) {
      KZ_FENCE();
      KZ_BINS(value) sum;
      KZ_FIELDS(KZ_READ_FIELD)
      KZ_BINS(combine)(KZ_PASS, sum, value, &sum);
      KZ_FIELDS(KZ_WRITE_FIELD)
      KZ_FENCE();
      KZ_ATOMIC_and_u32(lock, 0u);
      done = 1;
    }
  }
#endif
}

KZ_INLINE void KZ_BINS(update)(KZ_SCOPE, kz_i64 bin, KZ_BINS(value) value) {
#ifdef KZ_BIN_WORD
  if (KZ_BIN_OFFSET >= 0) {
#ifdef KZ_HARDWARE
    KZ_FIELDS(KZ_ADD_SHARED)
#else
    KZ_SWAP_IN(KZ_COPY + bin, 0)
#endif
    return;
  }
#endif
  KZ_BINS(update_global)(KZ_PASS, bin, value);
}

KZ_INLINE void KZ_BINS(open)(KZ_SCOPE) {
#ifdef KZ_BIN_WORD
  int count = KZ_BIN_OFFSET < 0 ? 0 : (int)KZ_BIN_COUNT;
  for (int bin = KZ_THREAD; bin < count; bin += KZ_BLOCK) KZ_COPY[bin] = KZ_BINS(empty)(KZ_PASS);
  KZ_BARRIER();
#endif
}

// Blocks start at different bins, since they tend to finish together.
KZ_INLINE void KZ_BINS(close)(KZ_SCOPE) {
#ifdef KZ_BIN_WORD
  KZ_BARRIER();
  int count = KZ_BIN_OFFSET < 0 ? 0 : (int)KZ_BIN_COUNT;
  for (int i = KZ_THREAD; i < count; i += KZ_BLOCK) {
    int bin = (i + (int)KZ_BLOCK_INDEX * KZ_WARP) % count;
    if (KZ_COPY[bin] != KZ_BINS(empty)(KZ_PASS))
      KZ_BINS(update_global)(KZ_PASS, bin, KZ_BINS(unpack)(KZ_COPY[bin]));
  }
#endif
}

#undef KZ_BINS
#undef KZ_FIELDS
#undef KZ_FIELD_COUNT
#undef KZ_BIN_COUNT
#undef KZ_BIN_OFFSET
#undef KZ_BIN_WORD
#undef KZ_HARDWARE
