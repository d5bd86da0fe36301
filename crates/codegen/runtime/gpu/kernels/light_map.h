// A map with little work for each element. A thread computes several before it stores any, so that
// their loads are under way together. It needs:
//   KZ(stores), KZ(compute)(KZ_SCOPE, flat, &stores), KZ(store)(KZ_SCOPE, stores), KZ_ITEMS

KZ_KERNEL(map) {
  KZ_ENTER
  kz_i64 size = launch.segments * launch.length, step = KZ_BLOCK_COUNT * KZ_BLOCK * KZ_ITEMS;
  for (kz_i64 first = KZ_BLOCK_INDEX * KZ_BLOCK * KZ_ITEMS + KZ_THREAD; first < size; first += step) {
    KZ(stores) stores[KZ_ITEMS];
    // Past the end, it repeats its own first element, which needs no branch.
    KZ_UNROLL for (int i = 0; i < KZ_ITEMS; i++)
      KZ(compute)(KZ_PASS, first + (first + i * KZ_BLOCK < size ? i * KZ_BLOCK : 0), &stores[i]);
    if (context->failed) return;
    KZ_UNROLL for (int i = 0; i < KZ_ITEMS; i++)
      if (first + i * KZ_BLOCK < size) KZ(store)(KZ_PASS, stores[i]);
  }
}

#undef KZ_ITEMS
