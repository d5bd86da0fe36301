// Combining writes to the bins of a histogram: the hardware's atomic operation, else compare-and-swap,
// else locks. It needs:
//   KZ_BINS(name), KZ_BINS(value), KZ_BINS(neutral), KZ_BINS(combine)
//   KZ_FIELDS(F)    F(field, type, buffer, start) for each array; KZ_FIELD_COUNT of them
//   KZ_BIN_WORD     _u32 or _u64, if a bin fits in one
//   KZ_HARDWARE     the atomic operation, if there is one
//   KZ_LOCK_SPREAD  0, unless each block has bins of its own, which should not share locks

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
#endif

KZ_INLINE void KZ_BINS(update)(KZ_SCOPE, kz_i64 bin, KZ_BINS(value) value) {
  KZ_BUFFERS
#if defined(KZ_HARDWARE)
  KZ_FIELDS(KZ_ADD_FIELD)
#elif KZ_FIELD_COUNT == 1
  KZ_FIELDS(KZ_SWAP_FIELD)
#else
  kz_i64 number = bin + KZ_BLOCK_INDEX * KZ_LOCK_SPREAD;
  KZ_GLOBAL kz_u32 *lock = context->control->locks + (number & (KZ_LOCKS - 1));
  // The holder finishes inside the loop, since a warp may wait there for all of its threads.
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
