// Where the host has found room, a block first collects its writes to a histogram in shared memory.
// Few bins get several copies, so that the threads of a warp do not collide. Many are collected in
// several passes over the input, a range at a time. It needs bins.h, and:
//   KZ_COPIES     the kz_bins that describes them
//   KZ_BIN_COUNT  of the whole histogram

#ifdef KZ_BIN_WORD
typedef KZ_WORD KZ_BINS(slot);

KZ_INLINE KZ_BINS(slot) KZ_BINS(slot_of)(KZ_BINS(value) value) { return KZ_BINS(pack)(value, 0); }
KZ_INLINE KZ_BINS(value) KZ_BINS(value_of)(KZ_BINS(slot) slot) { return KZ_BINS(unpack)(slot); }
#else
#define KZ_BIN_WORDS ((int)(sizeof(KZ_BINS(value)) + 3) / 4)

typedef struct {
  kz_u32 words[KZ_BIN_WORDS], lock;
} KZ_BINS(slot);

typedef union {
  KZ_BINS(slot) slot;
  KZ_BINS(value) value;
} KZ_BINS(either);

KZ_INLINE KZ_BINS(slot) KZ_BINS(slot_of)(KZ_BINS(value) value) {
  KZ_BINS(either) either = {{{0}, 0}};
  KZ_FIELDS(KZ_SET_FIELD)
  return either.slot;
}

KZ_INLINE KZ_BINS(value) KZ_BINS(value_of)(KZ_BINS(slot) slot) {
  KZ_BINS(either) either = {slot};
  return either.value;
}
#endif

#define KZ_SLOTS ((KZ_SHARED KZ_BINS(slot) *)(context->shared + KZ_COPIES.offset / 8))
#define KZ_LAST_COPY ((1 << KZ_COPIES.copy_shift) - 1)

KZ_INLINE void KZ_BINS(collect)(KZ_SCOPE, kz_i64 bin, KZ_BINS(value) value) {
  if (KZ_COPIES.count == 0) {
    KZ_BINS(update)(KZ_PASS, bin, value);
    return;
  }
  kz_u64 place = bin - context->pass * KZ_COPIES.count;
  if (place >= (kz_u64)KZ_COPIES.count) return;
  int copy = KZ_THREAD & KZ_LAST_COPY;
  KZ_SHARED KZ_BINS(slot) *slot = KZ_SLOTS + ((int)place << KZ_COPIES.copy_shift | copy);
#if defined(KZ_HARDWARE)
  KZ_HARDWARE(&((KZ_SHARED KZ_BINS(value) *)slot)->f0, value.f0);
#elif defined(KZ_BIN_WORD)
  KZ_SWAP_IN(slot, 0)
#else
  for (volatile int done = 0; !done;) {
    if (KZ_COMPARE_SWAP_u32(&slot->lock, 0, 1) == 0) {
      KZ_SHARED_FENCE();
      KZ_BINS(slot) old = {{0}, 0};
      KZ_UNROLL for (int i = 0; i < KZ_BIN_WORDS; i++) old.words[i] = KZ_PEEK_u32(&slot->words[i]);
      KZ_BINS(value) sum = KZ_BINS(value_of)(old);
      KZ_BINS(combine)(KZ_PASS, sum, value, &sum);
      KZ_BINS(slot) changed = KZ_BINS(slot_of)(sum);
      KZ_UNROLL for (int i = 0; i < KZ_BIN_WORDS; i++)
        if (changed.words[i] != old.words[i])
          KZ_ATOMIC_xor_u32(&slot->words[i], changed.words[i] ^ old.words[i]);
      KZ_SHARED_FENCE();
      KZ_ATOMIC_and_u32(&slot->lock, 0u);
      done = 1;
    }
  }
#endif
}

KZ_INLINE void KZ_BINS(open)(KZ_SCOPE) {
  KZ_BINS(value) neutral;
  KZ_BINS(neutral)(KZ_PASS, &neutral);
  for (int slot = KZ_THREAD; slot < KZ_COPIES.count << KZ_COPIES.copy_shift; slot += KZ_BLOCK)
    KZ_SLOTS[slot] = KZ_BINS(slot_of)(neutral);
  KZ_BARRIER();
}

KZ_INLINE int KZ_BINS(is_neutral)(KZ_SCOPE, KZ_BINS(value) value) {
  KZ_BINS(value) neutral;
  KZ_BINS(neutral)(KZ_PASS, &neutral);
  KZ_BINS(slot) ours = KZ_BINS(slot_of)(value), empty = KZ_BINS(slot_of)(neutral);
#ifdef KZ_BIN_WORD
  return ours == empty;
#else
  int same = 1;
  KZ_UNROLL for (int i = 0; i < KZ_BIN_WORDS; i++) same &= ours.words[i] == empty.words[i];
  return same;
#endif
}

// Blocks start at different bins, since they tend to finish together.
KZ_INLINE void KZ_BINS(close)(KZ_SCOPE) {
  KZ_BARRIER();
  int first = context->pass * KZ_COPIES.count;
  int count = (int)kz_min_i64(KZ_COPIES.count, KZ_BIN_COUNT - first);
  for (int i = KZ_THREAD; i < count; i += KZ_BLOCK) {
    int place = (i + (int)KZ_BLOCK_INDEX * KZ_WARP) % count;
    KZ_SHARED KZ_BINS(slot) *copies = KZ_SLOTS + (place << KZ_COPIES.copy_shift);
    KZ_BINS(value) sum = KZ_BINS(value_of)(copies[i & KZ_LAST_COPY]);
    for (int copy = 1; copy <= KZ_LAST_COPY; copy++)
      KZ_BINS(combine)(KZ_PASS, sum, KZ_BINS(value_of)(copies[(i + copy) & KZ_LAST_COPY]), &sum);
    if (!KZ_BINS(is_neutral)(KZ_PASS, sum)) KZ_BINS(update)(KZ_PASS, first + place, sum);
  }
  KZ_BARRIER();
}

#undef KZ_COPIES
#undef KZ_BIN_COUNT
