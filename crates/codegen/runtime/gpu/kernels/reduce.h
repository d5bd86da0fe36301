// Reductions of segments. A team of threads, from one to a block, takes each part of a segment, and
// a second kernel merges the parts if there are several. It needs block_scan.h, and:
//   KZ(element)(KZ_SCOPE, segment, index, &value), KZ(finish)(KZ_SCOPE, segment, total)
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

// The last member of each team gets its total.
KZ_INLINE KZ(value) KZ(pool)(KZ_SCOPE, KZ_SHARED KZ(exchange) *exchange, int team, KZ(value) own) {
  KZ(stretch) stretch = {own, (KZ_THREAD & (team - 1)) == 0};
  return KZ(scan_block)(KZ_PASS, exchange, stretch).through.value;
}

KZ_KERNEL(reduce) {
  KZ_SHARED_ARRAY KZ(exchange) exchange;
  KZ_ENTER
  int team = 1 << launch.team_shift, teams = KZ_BLOCK >> launch.team_shift;
  int member = KZ_THREAD & (team - 1);
  kz_i64 jobs = launch.segments * launch.parts;
  for (kz_i64 first = KZ_BLOCK_INDEX * teams; first < jobs; first += KZ_BLOCK_COUNT * teams) {
    kz_i64 job = first + (KZ_THREAD >> launch.team_shift);
    kz_i64 segment = kz_divide(job, launch.by_parts);
    kz_i64 start = (job - segment * launch.parts) * launch.part_length;
    kz_i64 end = job < jobs ? kz_min_i64(start + launch.part_length, launch.length) : start;
#if KZ_COMMUTATIVE
    KZ(value) total = KZ(fold)(KZ_PASS, segment, start + member, team, end);
    total = KZ(pool)(KZ_PASS, &exchange, team, total);
#else
    KZ(value) total;
    KZ(neutral)(KZ_PASS, &total);
    int run = (int)kz_min_i64(KZ_RUN, (launch.length + team - 1) >> launch.team_shift);
    for (kz_i64 done = 0; done < kz_min_i64(launch.part_length, launch.length); done += team * run) {
      kz_i64 from = start + done + member * run;
      KZ(value) own = KZ(fold)(KZ_PASS, segment, from, 1, kz_min_i64(from + run, end));
      KZ(combine)(KZ_PASS, total, KZ(pool)(KZ_PASS, &exchange, team, own), &total);
    }
#endif
    if (member == team - 1 && job < jobs && !context->failed) {
      if (launch.parts > 1) ((KZ_GLOBAL KZ(value) *)work)[job] = total;
      else KZ(finish)(KZ_PASS, segment, total);
    }
  }
}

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

#undef KZ_COMMUTATIVE
#undef KZ_ITEMS
