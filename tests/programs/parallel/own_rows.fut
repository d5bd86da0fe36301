-- Lanes that each walk a row of their own, forwards, backwards and by constant offsets.
-- ==
-- entry: forwards
-- input { 3i64 0i64 } output { 0i64 }
-- input { 35i64 17i64 } output { 26143528898904i64 }
-- compiled input { 131i64 48i64 } output { 625787239128409i64 }

-- ==
-- entry: backwards
-- input { 35i64 17i64 } output { 16135774341911i64 }
-- compiled input { 131i64 48i64 } output { 1366683102713874i64 }

-- ==
-- entry: feeding_itself
-- compiled input { 70i64 37i64 } output { 162216034940721i64 }

-- ==
-- entry: running_out
-- compiled input { 70i64 37i64 } error: Index \[0, 37\] out of bounds

-- ==
-- entry: records
-- input { 5i64 } output { 90189i64 }
-- compiled input { 131i64 } output { 54265430i64 }

-- ==
-- entry: rotated
-- input { 1i64 } output { 8921i64 }
-- input { 2i64 } output { 24585i64 }
-- compiled input { 131i64 } output { 47807758i64 }

def noise (i: i64) : i64 = (((i + 1) * 2654435761) >> 7) % 1009
def digest [n] (xs: [n]i64) : i64 = i64.sum (map2 (\i x -> (i + 1) * x) (iota n) xs)
def table (n: i64) (m: i64) = opaque (tabulate_2d n m (\i j -> i32.i64 (noise (i * m + j))))
def digest_rows (rows: [][]i32) = digest (map i64.i32 (flatten (opaque rows)))

def recurrence [m] (place: i64 -> i64) (row: [m]i32) : [m]i32 =
  let (out, _) =
    loop (out, state) = (replicate m 0, 1) for k < m do
      let state = state * 3 + row[place k]
      in (out with [place k] = state, state)
  in out

entry forwards (n: i64) (m: i64) = digest_rows (map (recurrence id) (table n m))

entry backwards (n: i64) (m: i64) = digest_rows (map (recurrence (\k -> m - 1 - k)) (table n m))

entry feeding_itself (n: i64) (m: i64) =
  let feed (row: [m]i32) = loop out = copy row for k < m - 1 do out with [k + 1] = out[k] * 3 + out[k + 1]
  in digest_rows (map feed (table n m))

entry running_out (n: i64) (m: i64) =
  let rows = table n m
  in tabulate n (\i -> loop total = 0 for k < 1000000000 do total * 3 + rows[i, k])

entry records (n: i64) =
  let blocks = opaque (map (map u8.i32) (table n 8))
  let stir (b: [8]u8) =
    let x = loop x = b[0] ^ b[1] ^ b[2] for _round < 20i32 do x * x + b[3]
    in [b[7] + x, b[6], b[5] * x, b[4], x, b[2] - x, b[1]]
  in digest_rows (map (map i32.u8) (opaque (map stir blocks)))

entry rotated (n: i64) =
  let xs = opaque (tabulate n noise)
  in digest (opaque (map3 (\a b c -> a + 3 * b + 7 * c) (rotate (-1) xs) (rotate 1 xs) (rotate 3 xs)))
