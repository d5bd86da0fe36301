// Reductions of segments by the threads of one block. It needs team.h, and KZ(finish) as reduce.h does.

KZ_INLINE void KZ(run)(KZ_SCOPE, kz_i64 segments, kz_i64 length) {
  KZ_SHARED KZ(exchange) *exchange = (KZ_SHARED KZ(exchange) *)context->exchange;
  // Teams grow while threads would be idle, and up to a warp while their members stay busy.
  int team = 1, team_shift = 0;
  for (; team < KZ_THREADS && team < length; team *= 2, team_shift++)
    if (team * segments >= KZ_THREADS && (team >= KZ_WARP || team * KZ_RUN > length)) break;
  for (kz_i64 first = 0; first < segments; first += KZ_THREADS >> team_shift) {
    kz_i64 segment = first + (KZ_THREAD >> team_shift), end = segment < segments ? length : 0;
    KZ(value) total = KZ(team_total)(KZ_PASS, exchange, team_shift, segment, 0, end, length);
    if ((KZ_THREAD & (team - 1)) == team - 1 && segment < segments && !context->failed)
      KZ(finish)(KZ_PASS, segment, total);
  }
}

#undef KZ_COMMUTATIVE
#undef KZ_ITEMS
