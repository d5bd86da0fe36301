// An inclusive scan of segments. It needs block_scan.h, and:
//   KZ(passed)  what an element hands to its own `post`
//   KZ(element)(KZ_SCOPE, flat, &value, &passed), KZ(post)(KZ_SCOPE, flat, value, passed)
//   KZ(finish)(KZ_SCOPE, segment, total), for a scan that is not KZ_SEGMENTED
//   KZ_ITEMS    elements for each thread: odd, so that runs start in different banks
//   KZ_PURE     whether an element stores nothing, so that computing one twice does no harm
//
// In one pass, with decoupled look-back, each part of the array is a tile. Blocks draw their parts
// from a counter, and so wait only for blocks that are already running. Each word that a part
// publishes holds its own state beside 32 bits of a value. No fence is needed.
//
// In two passes, parts are long. The first only publishes their totals, so the second never waits.

#define KZ_TILE (KZ_BLOCK * KZ_ITEMS)
#define KZ_OWN_TOTAL 1
#define KZ_RUNNING_TOTAL 2

KZ_INLINE void KZ(publish)(KZ_GLOBAL kz_u64 *totals, kz_i64 part, KZ(stretch) total) {
  KZ(bits) bits;
  bits.words[KZ_WORDS - 1] = 0;
  bits.value = total.value;
  kz_u64 state = total.has_start ? KZ_RUNNING_TOTAL : KZ_OWN_TOTAL;
  KZ_UNROLL for (int i = 0; i < KZ_WORDS; i++)
    KZ_POKE_u64(totals + part * KZ_WORDS + i, state << 32 | bits.words[i]);
}

KZ_INLINE KZ(stretch) KZ(await)(KZ_GLOBAL kz_u64 *totals, kz_i64 part) {
  KZ(bits) bits;
  kz_u32 state;
  do {
    state = KZ_OWN_TOTAL | KZ_RUNNING_TOTAL; // ends as 0 unless all the words agree
    KZ_UNROLL for (int i = 0; i < KZ_WORDS; i++) {
      kz_u64 word = KZ_PEEK_u64(totals + part * KZ_WORDS + i);
      bits.words[i] = (kz_u32)word;
      state &= (kz_u32)(word >> 32);
    }
  } while (!state);
  KZ(stretch) total = {bits.value, state == KZ_RUNNING_TOTAL};
  return total;
}

// The total of what comes before a part. Each thread looks at one earlier part.
KZ_INLINE KZ(stretch) KZ(look_back)(KZ_SCOPE, KZ_SHARED KZ(exchange) *exchange,
                                    KZ_GLOBAL kz_u64 *totals, kz_i64 part) {
  KZ(stretch) earlier = KZ(nothing)(KZ_PASS);
  for (kz_i64 end = part; end > 0 && !earlier.has_start; end -= KZ_BLOCK) {
    kz_i64 other = end - KZ_BLOCK + KZ_THREAD;
    KZ(stretch) seen = other < 0 ? KZ(nothing)(KZ_PASS) : KZ(await)(totals, other);
    earlier = KZ(join)(KZ_PASS, KZ(scan_block)(KZ_PASS, exchange, seen).all, earlier);
  }
  return earlier;
}

// Continues `total` over this thread's run of the tile, and with `keep` leaves each step there.
KZ_INLINE KZ(stretch) KZ(scan_run)(KZ_SCOPE, KZ_SHARED KZ(value) *run, kz_i64 index, kz_i64 length,
                                   KZ(stretch) total, int keep) {
  KZ_UNROLL for (int i = 0; i < KZ_ITEMS; i++) {
    KZ(stretch) next = {run[i], KZ_SEGMENTED && index == 0};
    total = KZ(join)(KZ_PASS, total, next);
    if (keep) run[i] = total.value;
    if (++index == length) index = 0;
  }
  return total;
}

KZ_INLINE void KZ(load)(KZ_SCOPE, kz_i64 first, int count, KZ_SHARED KZ(value) *values,
                        KZ(passed) *passed) {
  KZ_UNROLL for (int i = 0; i < KZ_ITEMS; i++) {
    int at = i * KZ_BLOCK + KZ_THREAD;
    KZ(value) value, neutral;
    KZ(neutral)(KZ_PASS, &neutral);
    value = neutral;
    // Without a branch, all the loads can be under way at once.
    if (KZ_PURE || at < count)
      KZ(element)(KZ_PASS, first + kz_min_i32(at, count - 1), &value, &passed[i]);
    if (at >= count) value = neutral;
    values[at] = value;
  }
}

KZ_KERNEL(scan) {
  KZ_SHARED_ARRAY KZ(value) values[KZ_TILE];
  KZ_SHARED_ARRAY KZ(exchange) exchange;
  KZ_SHARED_ARRAY kz_i64 drawn;
  KZ_ENTER
  KZ_GLOBAL kz_u64 *totals = work + 1;
  kz_i64 size = launch.segments * launch.length;
  int alone = launch.pass == KZ_ONLY_PASS, leads = KZ_THREAD == 0;
  for (kz_i64 turn = KZ_BLOCK_INDEX;; turn += KZ_BLOCK_COUNT) {
    if (leads) drawn = alone ? (kz_i64)KZ_ATOMIC_add_u64(work, (kz_u64)1) : turn;
    KZ_BARRIER();
    kz_i64 part = drawn, begin = part * launch.part_length;
    if (part >= launch.parts) break;
    kz_i64 end = kz_min_i64(begin + launch.part_length, size);
    KZ(stretch) running = KZ(nothing)(KZ_PASS);
    for (kz_i64 first = begin; first < end; first += KZ_TILE) {
      int count = (int)kz_min_i64(KZ_TILE, end - first);
      KZ(passed) passed[KZ_ITEMS];
      KZ(load)(KZ_PASS, first, count, values, passed);
      KZ_BARRIER();

      KZ_SHARED KZ(value) *run = values + KZ_THREAD * KZ_ITEMS;
      kz_i64 start = first + KZ_THREAD * KZ_ITEMS;
      kz_i64 index = start - kz_divide(start, launch.by_length) * launch.length;
      KZ(stretch) own = KZ(scan_run)(KZ_PASS, run, index, launch.length, KZ(nothing)(KZ_PASS), 0);
      KZ(scanned) scanned = KZ(scan_block)(KZ_PASS, &exchange, own);
      if (alone && leads) KZ(publish)(totals, part, scanned.all);
      if (first == begin && launch.pass != KZ_FIRST_PASS)
        running = KZ(look_back)(KZ_PASS, &exchange, totals, part);
      KZ(stretch) before = KZ(join)(KZ_PASS, running, scanned.before);
      running = KZ(join)(KZ_PASS, running, scanned.all);
      if (launch.pass == KZ_FIRST_PASS) continue;

      if (alone && leads && !scanned.all.has_start) {
        KZ(stretch) total = {running.value, 1};
        KZ(publish)(totals, part, total);
      }
      if (!KZ_SEGMENTED && leads && first + count == size) KZ(finish)(KZ_PASS, 0, running.value);
      KZ(scan_run)(KZ_PASS, run, index, launch.length, before, 1);
      KZ_BARRIER();
      KZ_UNROLL for (int i = 0; i < KZ_ITEMS; i++) {
        int at = i * KZ_BLOCK + KZ_THREAD;
        if (at < count && !context->failed) KZ(post)(KZ_PASS, first + at, values[at], passed[i]);
      }
    }
    if (launch.pass == KZ_FIRST_PASS && leads) KZ(publish)(totals, part, running);
  }
}

#undef KZ_SEGMENTED
#undef KZ_ITEMS
#undef KZ_PURE
