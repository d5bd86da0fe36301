// A map over the whole space, with a grid stride. It needs:
//   KZ(element)(KZ_SCOPE, flat)
//   KZ_EACH_BINS(step)  a call of `step` for each instance of bins.h that may have copies
//   KZ_REPEATABLE       whether the host may ask for several passes

KZ_KERNEL(map) {
  KZ_ENTER
  kz_i64 size = launch.segments * launch.length, threads = KZ_BLOCK_COUNT * KZ_BLOCK;
  for (; context->pass <= (KZ_REPEATABLE ? launch.more_passes : 0); context->pass++) {
    KZ_EACH_BINS(open)
    // It goes on after a failure, so that one launch finds the longest elastic array.
    for (kz_i64 flat = KZ_BLOCK_INDEX * KZ_BLOCK + KZ_THREAD; flat < size; flat += threads)
      KZ(element)(KZ_PASS, flat);
    KZ_EACH_BINS(close)
  }
}

#undef KZ_EACH_BINS
#undef KZ_REPEATABLE
