// A map over the whole space, with a grid stride. It needs:
//   KZ(element)(KZ_SCOPE, flat)
//   KZ_EACH_BINS(step)  a call of `step` for each instance of bins.h

KZ_KERNEL(map) {
  KZ_ENTER
  KZ_EACH_BINS(open)
  kz_i64 size = launch.segments * launch.length, threads = KZ_BLOCK_COUNT * KZ_BLOCK;
  for (kz_i64 flat = KZ_BLOCK_INDEX * KZ_BLOCK + KZ_THREAD; flat < size; flat += threads)
    if (KZ(element)(KZ_PASS, flat)) break;
  KZ_EACH_BINS(close)
}

#undef KZ_EACH_BINS
