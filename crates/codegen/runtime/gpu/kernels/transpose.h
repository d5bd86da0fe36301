// A copy that reads down the columns and writes along the rows. A box of elements passes through
// shared memory, so that a warp touches neighbouring addresses on both sides. The box is a square,
// or long where the matrix is low or narrow, or holds several matrices where they are small. It needs:
//   KZ(value), KZ(read)(KZ_SCOPE, batch, row, column, &value), and likewise KZ(write)

#define KZ_BOX (1 << KZ_BOX_SHIFT)
// In a box of any shape, this puts what a warp touches in different banks.
#define KZ_PADDED(at) ((at) + (at) / KZ_WARP)

KZ_KERNEL(transpose) {
  KZ_SHARED_ARRAY KZ(value) box[KZ_PADDED(KZ_BOX)];
  KZ_ENTER
  int row_shift = launch.row_shift, column_shift = launch.column_shift;
  int layer_shift = row_shift + column_shift;
  unsigned last_row = (1u << row_shift) - 1, last_column = (1u << column_shift) - 1;
  kz_i64 high = (launch.rows + last_row) >> row_shift;
  kz_i64 wide = (launch.length + last_column) >> column_shift;
  for (kz_i64 part = KZ_BLOCK_INDEX; part < launch.parts; part += KZ_BLOCK_COUNT) {
    kz_i64 band = kz_divide(part, launch.by_length), stack = kz_divide(band, launch.by_parts);
    kz_i64 batch = stack << (KZ_BOX_SHIFT - layer_shift);
    kz_i64 top = (band - stack * high) << row_shift, edge = (part - band * wide) << column_shift;
    KZ_UNROLL for (int i = 0; i < KZ_BOX; i += KZ_BLOCK) {
      unsigned at = i + KZ_THREAD, layer = at >> layer_shift;
      unsigned row = at & last_row, column = at >> row_shift & last_column;
      KZ(value) value;
      KZ(read)(KZ_PASS, kz_min_i64(batch + layer, launch.depth - 1),
               kz_min_i64(top + row, launch.rows - 1), kz_min_i64(edge + column, launch.length - 1),
               &value);
      box[KZ_PADDED(layer << layer_shift | row << column_shift | column)] = value;
    }
    KZ_BARRIER();
    KZ_UNROLL for (int i = 0; i < KZ_BOX; i += KZ_BLOCK) {
      unsigned at = i + KZ_THREAD, layer = at >> layer_shift;
      unsigned row = at >> column_shift & last_row, column = at & last_column;
      if (batch + layer < launch.depth && top + row < launch.rows && edge + column < launch.length)
        KZ(write)(KZ_PASS, batch + layer, top + row, edge + column, box[KZ_PADDED(at)]);
    }
    KZ_BARRIER();
  }
}
