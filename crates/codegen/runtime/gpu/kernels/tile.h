// A map over rows and columns of a reduction, such as a matrix product. A block shares the operands
// through shared memory, and each thread keeps KZ_ROWS by KZ_COLUMNS totals in registers. It needs:
//   KZ_MOST_ROWS, KZ_COLUMNS, and the tuning parameters KZ_TILE_STEPS and KZ_TILE_ROWS
//   KZ(left), KZ(load_left)(KZ_SCOPE, batch, row, step, &left), and likewise `right` for a column
//   KZ(value), KZ(start)(KZ_SCOPE, batch, row, column, &total)
//   KZ(advance)(KZ_SCOPE, batch, row, column, step, left, right, &total)
//   KZ(finish)(KZ_SCOPE, batch, row, column, total)
//   KZ_LEFT_ALONG, KZ_RIGHT_ALONG  whether neighbouring steps are neighbours in memory
//
// Rows and columns past the edge repeat the last one, and are not stored.

#define KZ_STEPS KZ_TILE_STEPS
#define KZ_ROWS (KZ_MOST_ROWS < KZ_TILE_ROWS ? KZ_MOST_ROWS : KZ_TILE_ROWS)
#define KZ_HEIGHT (KZ_BLOCK / KZ_TILE_WIDTH * KZ_ROWS)
#define KZ_BREADTH (KZ_TILE_WIDTH * KZ_COLUMNS)
#define KZ_PADDING 4 // keeps rows aligned, but in different banks

#define KZ_SHARE_SIZE(extent) ((KZ_STEPS * extent + KZ_BLOCK - 1) / KZ_BLOCK)

// Visits this thread's share of an operand's tile, so that a warp reads neighbouring addresses.
#define KZ_SHARE(extent, along, action)                                    \
  KZ_UNROLL for (int i = 0; i < KZ_SHARE_SIZE(extent); i++) {              \
    unsigned at = i * KZ_BLOCK + KZ_THREAD;                                \
    int step = along ? at % KZ_STEPS : at / extent;                        \
    int place = along ? at / KZ_STEPS : at % extent;                       \
    if (KZ_STEPS * extent >= KZ_BLOCK || at < KZ_STEPS * extent) action;   \
  }

#define KZ_FETCH(side, first, size, from)                                          \
  KZ(load_##side)(KZ_PASS, batch, kz_min_i64(first + place, size - 1),             \
                  kz_min_i64(from + step, launch.depth - 1), &next_##side[i])

#define KZ_FETCH_BOTH(from)                                                        \
  KZ_SHARE(KZ_HEIGHT, KZ_LEFT_ALONG, KZ_FETCH(left, top, launch.rows, from))       \
  KZ_SHARE(KZ_BREADTH, KZ_RIGHT_ALONG, KZ_FETCH(right, edge, launch.length, from))

#define KZ_EACH_TOTAL(action)                                                      \
  KZ_UNROLL for (int r = 0; r < KZ_ROWS; r++)                                      \
    KZ_UNROLL for (int c = 0; c < KZ_COLUMNS; c++) {                               \
      kz_i64 row = kz_min_i64(top + down + r, launch.rows - 1);                    \
      kz_i64 column = kz_min_i64(edge + across + c, launch.length - 1);            \
      action;                                                                      \
    }

#define KZ_ADVANCE                                                                 \
  KZ_EACH_TOTAL(KZ(advance)(KZ_PASS, batch, row, column, done + step, lefts[step][down + r], \
                            rights[step][across + c], &totals[r][c]))

KZ_KERNEL(tile) {
  KZ_SHARED_ARRAY KZ(left) lefts[KZ_STEPS][KZ_HEIGHT + KZ_PADDING] __attribute__((aligned(16)));
  KZ_SHARED_ARRAY KZ(right) rights[KZ_STEPS][KZ_BREADTH + KZ_PADDING] __attribute__((aligned(16)));
  KZ_ENTER
  int down = KZ_THREAD / KZ_TILE_WIDTH * KZ_ROWS, across = KZ_THREAD % KZ_TILE_WIDTH * KZ_COLUMNS;
  kz_i64 high = (launch.rows + KZ_HEIGHT - 1) / KZ_HEIGHT;
  kz_i64 wide = (launch.length + KZ_BREADTH - 1) / KZ_BREADTH;
  kz_i64 tiles = launch.segments / launch.rows * high * wide;
  for (kz_i64 tile = KZ_BLOCK_INDEX; tile < tiles; tile += KZ_BLOCK_COUNT) {
    kz_i64 batch = tile / wide / high;
    kz_i64 top = tile / wide % high * KZ_HEIGHT, edge = tile % wide * KZ_BREADTH;
    KZ(value) totals[KZ_ROWS][KZ_COLUMNS];
    KZ(left) next_left[KZ_SHARE_SIZE(KZ_HEIGHT)];
    KZ(right) next_right[KZ_SHARE_SIZE(KZ_BREADTH)];
    KZ_EACH_TOTAL(KZ(start)(KZ_PASS, batch, row, column, &totals[r][c]))
    KZ_FETCH_BOTH(0)
    for (kz_i64 done = 0; done < launch.depth; done += KZ_STEPS) {
      KZ_BARRIER();
      KZ_SHARE(KZ_HEIGHT, KZ_LEFT_ALONG, lefts[step][place] = next_left[i])
      KZ_SHARE(KZ_BREADTH, KZ_RIGHT_ALONG, rights[step][place] = next_right[i])
      KZ_BARRIER();
      if (done + KZ_STEPS <= launch.depth) {
        KZ_FETCH_BOTH(done + KZ_STEPS)
        KZ_UNROLL for (int step = 0; step < KZ_STEPS; step++) KZ_ADVANCE
      } else {
        for (int step = 0; step < (int)(launch.depth - done); step++) KZ_ADVANCE
      }
    }
    KZ_EACH_TOTAL(if (top + down + r == row && edge + across + c == column)
                    KZ(finish)(KZ_PASS, batch, row, column, totals[r][c]))
  }
}

#undef KZ_MOST_ROWS
#undef KZ_COLUMNS
#undef KZ_LEFT_ALONG
#undef KZ_RIGHT_ALONG
