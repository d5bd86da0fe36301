// A map that gives each iteration a block of threads. They all run its scalar code, and share the
// operations inside it (inner_map.h, inner_reduce.h, inner_scan.h). It needs:
//   KZ(iteration)(KZ_SCOPE, flat), which fails in all threads or in none, and ends in a barrier
//   KZ(exchange)      a union of the exchanges of its folds
//   KZ_BLOCK_RESULTS  the most scalars that one thread hands to the others at once

KZ_KERNEL(blocks) {
  KZ_SHARED_ARRAY KZ(exchange) exchange;
  KZ_SHARED_ARRAY kz_u64 results[KZ_BLOCK_RESULTS];
  KZ_SHARED_ARRAY int failures[2];
  KZ_ENTER
  context->block_memory = (KZ_GLOBAL kz_u8 *)work + KZ_BLOCK_INDEX * launch.block_bytes;
  context->exchange = &exchange;
  context->results = results;
  context->failures = failures;
  if (KZ_THREAD < 2) failures[KZ_THREAD] = 0;
  KZ_BARRIER();
  kz_i64 size = launch.segments * launch.length;
  for (kz_i64 flat = KZ_BLOCK_INDEX; flat < size; flat += KZ_BLOCK_COUNT)
    if (KZ(iteration)(KZ_PASS, flat)) break;
}

#undef KZ_BLOCK_RESULTS
