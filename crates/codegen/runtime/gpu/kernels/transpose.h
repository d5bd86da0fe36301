// A copy that reads down the columns and writes along the rows. A square passes through shared
// memory, so that a warp touches neighbouring addresses on both sides. It needs:
//   KZ(value), KZ(read)(KZ_SCOPE, batch, row, column, &value), and likewise KZ(write)

KZ_KERNEL(transpose) {
  KZ_SHARED_ARRAY KZ(value) square[KZ_WARP][KZ_WARP + 1];
  KZ_ENTER
  int lane = KZ_THREAD % KZ_WARP, warp = KZ_THREAD / KZ_WARP;
  kz_i64 high = (launch.rows + KZ_WARP - 1) / KZ_WARP, wide = (launch.length + KZ_WARP - 1) / KZ_WARP;
  for (kz_i64 tile = KZ_BLOCK_INDEX; tile < launch.parts; tile += KZ_BLOCK_COUNT) {
    kz_i64 band = kz_divide(tile, launch.by_length), batch = kz_divide(band, launch.by_parts);
    kz_i64 top = (band - batch * high) * KZ_WARP, edge = (tile - band * wide) * KZ_WARP;
    KZ_UNROLL for (int i = 0; i < KZ_WARP; i += KZ_BLOCK / KZ_WARP) {
      KZ(value) value;
      KZ(read)(KZ_PASS, batch, kz_min_i64(top + lane, launch.rows - 1),
               kz_min_i64(edge + warp + i, launch.length - 1), &value);
      square[lane][warp + i] = value;
    }
    KZ_BARRIER();
    KZ_UNROLL for (int i = 0; i < KZ_WARP; i += KZ_BLOCK / KZ_WARP)
      if (top + warp + i < launch.rows && edge + lane < launch.length)
        KZ(write)(KZ_PASS, batch, top + warp + i, edge + lane, square[warp + i][lane]);
    KZ_BARRIER();
  }
}
