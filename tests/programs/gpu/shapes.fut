-- Shapes for which a kernel takes a form of its own.
-- ==
-- entry: turns
-- input { 1i64 3i64 700i64 } output { true }
-- input { 2i64 700i64 2i64 } output { true }
-- input { 90i64 3i64 5i64 } output { true }
-- input { 2i64 1i64 40i64 } output { true }

-- ==
-- entry: columns
-- input { 300i64 3i64 } output { true }
-- input { 5i64 300i64 } output { true }
-- input { 0i64 2i64 } output { true }

-- ==
-- entry: passes
-- compiled input { 13001i64 600000i64 } output { true }

-- ==
-- entry: kept_on_device
-- input { 1i64 [1f32, 4, 3] } output { [1f32, 7, 5] }

-- ==
-- entry: outer_loop
-- input { [[1, 2], [3, 4]] } output { [[1, 3], [3, 7]] [3, 10] }

entry turns (batch: i64) (n: i64) (m: i64) : bool =
  let number h i j = (h * n + i) * m + j
  let turned = opaque (copy (map transpose (opaque (tabulate_3d batch n m number))))
  in and (flatten_3d (tabulate_3d batch n m (\h i j -> turned[h, j, i] == number h i j)))

-- Reductions of vectors, with an operator that commutes and with one that does not.
entry columns (n: i64) (width: i64) : bool =
  let rows = opaque (tabulate_2d n width (\i j -> 1 + i * width + j))
  let sums = opaque (reduce_comm (map2 (+)) (replicate width 0) rows)
  let lasts = opaque (reduce (map2 (\a b -> if b == 0 then a else b)) (replicate width 0) rows)
  in all (\j -> sums[j] == n * (1 + j) + width * n * (n - 1) / 2
                && lasts[j] == if n == 0 then 0 else rows[n - 1, j])
         (iota width)

-- More bins than shared memory holds.
entry passes (bins: i64) (n: i64) : bool =
  let counts = opaque (hist (+) 0 bins (tabulate n (% bins)) (replicate n 1i64))
  in all (\bin -> counts[bin] == (n - 1 - bin) / bins + 1) (iota bins)

entry kept_on_device (i: i64) (xs: *[]f32) : []f32 =
  let (scale, pivot) = (f32.sum xs / 4, xs[i])
  let xs[i] = 4
  in map (\x -> x * scale - pivot / 4) xs

entry outer_loop (rows: [][]i32) =
  (#[sequential_outer] map (scan (+) 0) rows, #[sequential_outer] scan (+) 0 (map i32.sum rows))
