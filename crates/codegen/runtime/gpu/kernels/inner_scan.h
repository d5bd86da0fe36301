// An inclusive scan of segments by the threads of one block. It needs block_scan.h, and KZ(passed),
// KZ(element), KZ(post), KZ(finish) and KZ_SEGMENTED as scan.h does.

KZ_INLINE void KZ(run)(KZ_SCOPE, kz_i64 segments, kz_i64 length) {
  KZ_SHARED KZ(exchange) *exchange = (KZ_SHARED KZ(exchange) *)context->exchange;
  KZ(stretch) running = KZ(nothing)(KZ_PASS);
  kz_i64 size = segments * length;
  for (kz_i64 first = 0; first < size; first += KZ_THREADS) {
    kz_i64 flat = first + KZ_THREAD;
    KZ(stretch) own = KZ(nothing)(KZ_PASS);
    KZ(passed) passed;
    if (flat < size) KZ(element)(KZ_PASS, flat, &own.value, &passed);
    own.has_start = KZ_SEGMENTED && (kz_u64)flat % (kz_u64)length == 0;
    KZ(scanned) scanned = KZ(scan_block)(KZ_PASS, exchange, own);
    KZ(value) through = KZ(join)(KZ_PASS, running, scanned.through).value;
    if (flat < size && !context->failed) KZ(post)(KZ_PASS, flat, through, passed);
    running = KZ(join)(KZ_PASS, running, scanned.all);
  }
  if (!KZ_SEGMENTED && KZ_THREAD == 0) KZ(finish)(KZ_PASS, 0, running.value);
}

#undef KZ_SEGMENTED
