// A segmented scan of one value from each thread of a block. It keeps their order. It needs:
//   KZ(value), KZ(neutral)(KZ_SCOPE, &value), KZ(combine)(KZ_SCOPE, left, right, &value)

#define KZ_WORDS ((int)(sizeof(KZ(value)) + 3) / 4)

typedef union {
  KZ(value) value;
  kz_u32 words[KZ_WORDS];
} KZ(bits);

// The total of a stretch of elements, from the last start of a segment in it.
typedef struct {
  KZ(value) value;
  kz_u32 has_start;
} KZ(stretch);

typedef struct {
  KZ(stretch) before, through, all;
} KZ(scanned);

typedef struct {
  KZ(stretch) warps[KZ_BLOCK / KZ_WARP];
#ifndef KZ_SHUFFLE_UP
  KZ(stretch) threads[KZ_BLOCK];
#endif
} KZ(exchange);

KZ_INLINE KZ(stretch) KZ(nothing)(KZ_SCOPE) {
  KZ(stretch) nothing;
  KZ(neutral)(KZ_PASS, &nothing.value);
  nothing.has_start = 0;
  return nothing;
}

KZ_INLINE KZ(stretch) KZ(join)(KZ_SCOPE, KZ(stretch) left, KZ(stretch) right) {
  if (!right.has_start) {
    KZ(combine)(KZ_PASS, left.value, right.value, &right.value);
    right.has_start = left.has_start;
  }
  return right;
}

// What the thread `distance` lower in the warp has. The lowest get their own.
KZ_INLINE KZ(stretch) KZ(from_below)(KZ_SHARED KZ(exchange) *exchange, KZ(stretch) own, int distance) {
#ifdef KZ_SHUFFLE_UP
  KZ(bits) bits;
  bits.words[KZ_WORDS - 1] = 0;
  bits.value = own.value;
  KZ_UNROLL for (int i = 0; i < KZ_WORDS; i++) bits.words[i] = KZ_SHUFFLE_UP(bits.words[i], distance);
  own.value = bits.value;
  own.has_start = KZ_SHUFFLE_UP(own.has_start, distance);
#else
  exchange->threads[KZ_THREAD] = own;
  KZ_BARRIER();
  if (KZ_THREAD % KZ_WARP >= distance) own = exchange->threads[KZ_THREAD - distance];
  KZ_BARRIER();
#endif
  return own;
}

// Every thread of the block must call this.
KZ_INLINE KZ(scanned) KZ(scan_block)(KZ_SCOPE, KZ_SHARED KZ(exchange) *exchange, KZ(stretch) own) {
  int lane = KZ_THREAD % KZ_WARP, warp = KZ_THREAD / KZ_WARP;
  for (int distance = 1; distance < KZ_WARP; distance *= 2) {
    KZ(stretch) below = KZ(from_below)(exchange, own, distance);
    if (lane >= distance) own = KZ(join)(KZ_PASS, below, own);
  }
  KZ(stretch) neighbour = KZ(from_below)(exchange, own, 1);
  if (lane == KZ_WARP - 1) exchange->warps[warp] = own;
  KZ_BARRIER();
  KZ(scanned) scanned;
  scanned.before = scanned.all = KZ(nothing)(KZ_PASS);
  for (int other = 0; other < KZ_THREADS / KZ_WARP; other++) {
    if (other == warp) scanned.before = scanned.all;
    scanned.all = KZ(join)(KZ_PASS, scanned.all, exchange->warps[other]);
  }
  KZ_BARRIER();
  scanned.through = KZ(join)(KZ_PASS, scanned.before, own);
  if (lane > 0) scanned.before = KZ(join)(KZ_PASS, scanned.before, neighbour);
  return scanned;
}
