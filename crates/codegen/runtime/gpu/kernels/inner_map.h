// A map by the threads of one block. It needs KZ(element)(KZ_SCOPE, flat).

KZ_INLINE void KZ(run)(KZ_SCOPE, kz_i64 segments, kz_i64 length) {
  kz_i64 size = segments * length;
  for (kz_i64 flat = KZ_THREAD; flat < size; flat += KZ_THREADS) KZ(element)(KZ_PASS, flat);
}
