// Reductions of segments. A team takes each part of a segment, and a second kernel merges the parts
// if there are several. It needs team.h, and:
//   KZ(finish)(KZ_SCOPE, segment, total)
//   KZ_ACROSS  whether neighbours in memory belong to neighbouring segments, as in a sum of vectors

KZ_INLINE void KZ(deliver)(KZ_SCOPE, KZ_GLOBAL kz_u64 *work, kz_i64 parts, kz_i64 segment,
                           kz_i64 part, KZ(value) total) {
  if (context->failed) return;
  if (parts > 1) ((KZ_GLOBAL KZ(value) *)work)[segment * parts + part] = total;
  else KZ(finish)(KZ_PASS, segment, total);
}

#if KZ_ACROSS
// Each thread takes a part alone. Where the order is free, the parts are interleaved.
KZ_KERNEL(reduce) {
  KZ_ENTER
  kz_i64 jobs = launch.segments * launch.parts, threads = KZ_BLOCK_COUNT * KZ_BLOCK;
  for (kz_i64 job = KZ_BLOCK_INDEX * KZ_BLOCK + KZ_THREAD; job < jobs; job += threads) {
    kz_i64 part = kz_divide(job, launch.by_length), segment = job - part * launch.segments;
#if KZ_COMMUTATIVE
    KZ(value) total = KZ(fold)(KZ_PASS, segment, part, (int)launch.parts, launch.length);
#else
    kz_i64 start = part * launch.part_length;
    kz_i64 end = kz_min_i64(start + launch.part_length, launch.length);
    KZ(value) total = KZ(fold)(KZ_PASS, segment, start, 1, end);
#endif
    KZ(deliver)(KZ_PASS, work, launch.parts, segment, part, total);
  }
}
#else
KZ_KERNEL(reduce) {
  KZ_SHARED_ARRAY KZ(exchange) exchange;
  KZ_ENTER
  int team = 1 << launch.team_shift, teams = KZ_BLOCK >> launch.team_shift;
  kz_i64 jobs = launch.segments * launch.parts, span = kz_min_i64(launch.part_length, launch.length);
  for (kz_i64 first = KZ_BLOCK_INDEX * teams; first < jobs; first += KZ_BLOCK_COUNT * teams) {
    kz_i64 job = first + (KZ_THREAD >> launch.team_shift);
    kz_i64 segment = kz_divide(job, launch.by_parts), part = job - segment * launch.parts;
    kz_i64 start = part * launch.part_length;
    kz_i64 end = job < jobs ? kz_min_i64(start + launch.part_length, launch.length) : start;
    KZ(value) total = KZ(team_total)(KZ_PASS, &exchange, launch.team_shift, segment, start, end, span);
    if ((KZ_THREAD & (team - 1)) == team - 1 && job < jobs)
      KZ(deliver)(KZ_PASS, work, launch.parts, segment, part, total);
  }
}
#endif

KZ_KERNEL(merge) {
  KZ_SHARED_ARRAY KZ(exchange) exchange;
  KZ_ENTER
  int parts = (int)launch.parts, run = (parts + KZ_BLOCK - 1) / KZ_BLOCK;
  for (kz_i64 segment = KZ_BLOCK_INDEX; segment < launch.segments; segment += KZ_BLOCK_COUNT) {
    KZ_GLOBAL KZ(value) *totals = (KZ_GLOBAL KZ(value) *)work + segment * parts;
    KZ(value) total;
    KZ(neutral)(KZ_PASS, &total);
    for (int part = KZ_THREAD * run; part < kz_min_i32((KZ_THREAD + 1) * run, parts); part++)
      KZ(combine)(KZ_PASS, total, totals[part], &total);
    total = KZ(pool)(KZ_PASS, &exchange, KZ_BLOCK, total);
    if (KZ_THREAD == KZ_BLOCK - 1 && !context->failed) KZ(finish)(KZ_PASS, segment, total);
  }
}

#undef KZ_ACROSS
#undef KZ_COMMUTATIVE
#undef KZ_ITEMS
