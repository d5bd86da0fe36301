// A team of neighbouring threads, from one to a block, reduces part of a segment. It needs
// block_scan.h, and:
//   KZ(element)(KZ_SCOPE, segment, index, &value)
//   KZ_COMMUTATIVE, and KZ_ITEMS: how many elements a thread asks for at once

KZ_INLINE void KZ(absorb)(KZ_SCOPE, kz_i64 segment, kz_i64 index, KZ(value) *total) {
  KZ(value) next;
  if (!KZ(element)(KZ_PASS, segment, index, &next)) KZ(combine)(KZ_PASS, *total, next, total);
}

KZ_INLINE KZ(value) KZ(fold)(KZ_SCOPE, kz_i64 segment, kz_i64 index, int step, kz_i64 end) {
  KZ(value) total;
  KZ(neutral)(KZ_PASS, &total);
#if KZ_ITEMS > 1
  for (; index + (KZ_ITEMS - 1) * step < end; index += KZ_ITEMS * step)
    KZ_UNROLL for (int i = 0; i < KZ_ITEMS; i++) KZ(absorb)(KZ_PASS, segment, index + i * step, &total);
#endif
  for (; index < end; index += step) KZ(absorb)(KZ_PASS, segment, index, &total);
  return total;
}

// Every thread of the block must call this. The last member of each team gets its total.
KZ_INLINE KZ(value) KZ(pool)(KZ_SCOPE, KZ_SHARED KZ(exchange) *exchange, int team, KZ(value) own) {
  int member = KZ_THREAD & (team - 1), warp = KZ_THREAD / KZ_WARP;
  KZ(stretch) total = {own, 0};
  for (int distance = 1; distance < team && distance < KZ_WARP; distance *= 2) {
    KZ(stretch) below = KZ(from_below)(exchange, total, distance);
    if (member % KZ_WARP >= distance) total = KZ(join)(KZ_PASS, below, total);
  }
  if (team > KZ_WARP) {
    if (member % KZ_WARP == KZ_WARP - 1) exchange->warps[warp] = total;
    KZ_BARRIER();
    for (int back = 1; member == team - 1 && back < team / KZ_WARP; back++)
      total = KZ(join)(KZ_PASS, exchange->warps[warp - back], total);
    KZ_BARRIER();
  }
  return total.value;
}

// Likewise, for the elements from `start` to `end`. No team in the block has more than `span`.
KZ_INLINE KZ(value) KZ(team_total)(KZ_SCOPE, KZ_SHARED KZ(exchange) *exchange, int team_shift,
                                   kz_i64 segment, kz_i64 start, kz_i64 end, kz_i64 span) {
  int team = 1 << team_shift, member = KZ_THREAD & (team - 1);
#if KZ_COMMUTATIVE
  return KZ(pool)(KZ_PASS, exchange, team, KZ(fold)(KZ_PASS, segment, start + member, team, end));
#else
  KZ(value) total;
  KZ(neutral)(KZ_PASS, &total);
  int run = (int)kz_min_i64(KZ_RUN, (span + team - 1) >> team_shift);
  for (kz_i64 done = 0; done < span; done += team * run) {
    kz_i64 from = start + done + member * run;
    KZ(value) own = KZ(fold)(KZ_PASS, segment, from, 1, kz_min_i64(from + run, end));
    KZ(combine)(KZ_PASS, total, KZ(pool)(KZ_PASS, exchange, team, own), &total);
  }
  return total;
#endif
}
