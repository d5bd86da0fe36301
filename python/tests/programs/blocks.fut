-- Integers wrap around, so every result is exact however the work is cut up.

entry noise (width: i64) (rows: []i64) : [][]u32 =
  map (\row -> tabulate width (\column -> u32.i64 ((row * 7919 + column) ** 3 >> 7))) rows

entry add_rows [n] (matrix: [n][]u32) (offsets: [n]i64) : [n]u32 =
  map2 (\row offset -> u32.sum row + u32.i64 offset) matrix offsets

entry smooth [h] [w] (grid: [h][w]u32) : [h][w]u32 =
  let at i j = grid[i64.max 0 (i64.min i (h - 1)), i64.max 0 (i64.min j (w - 1))]
  in tabulate_2d h w (\i j -> at (i - 1) j + 3 * at (i + 1) j + 5 * at i (j - 1) + 7 * at i (j + 1))

-- It depends on the order of the rows.
type digest = {factor: u32, hash: u32}

entry join (a: digest) (b: digest) : digest =
  {factor = a.factor * b.factor, hash = a.hash * b.factor + b.hash}

entry digest (grid: [][]u32) : digest =
  let of_row row = {factor = 69069, hash = u32.sum (map (\x -> x ^ (x >> 9)) row)}
  in reduce join {factor = 1, hash = 0} (map of_row grid)

entry look_up (table: []u32) (indices: []i64) = map (\i -> table[i]) indices
