-- Properties of sorting, extrema and segments, on seeded data of the given size.
-- ==
-- entry: sorts finds_extrema segments
-- input { 1i64 1i64 } output { true }
-- input { 2i64 17i64 } output { true }
-- input { 3i64 128i64 } output { true }
-- input { 4i64 197i64 } output { true }
-- compiled input { 5i64 20011i64 } output { true }

-- ==
-- entry: sorts segments
-- input { 6i64 0i64 } output { true }

-- ==
-- entry: finds_extrema
-- input { 6i64 0i64 } error: out of bounds

-- ==
-- entry: with_nan
-- input { [f32.nan, 2, -f32.inf, f32.nan, 2, 1] }
-- output { [-f32.inf, 1, 2, 2, f32.nan, f32.nan] 2i64 1i64 }
-- input { [f32.nan, f32.nan] } output { [f32.nan, f32.nan] 0i64 0i64 }

-- ==
-- entry: sums
-- input { [0i64, 2, 0, 1, 0] [1, 2, 3] } output { [0, 3, 0, 3, 0] }
-- input { [2i64, 2] [1, 2, 3] } error: total == n
-- input { [4i64, -1] [1, 2, 3] } error: Assertion

import "/kenaz/extrema"
import "/kenaz/random"
import "/kenaz/segmented"
import "/kenaz/sort"

def draw (seed: i64) (bound: i64) (n: i64) : [n]i64 =
  map (random.below bound) (random.split n (random.seed seed))

-- Strictly ascending pairs of a key and its old index are a stable permutation.
entry sorts (seed: i64) (n: i64) : bool =
  let keys = draw seed (n / 3 + 1) n
  let (sorted, old) = unzip (sort_by_key (.0) (<=) (zip keys (iota n)))
  let ascends i =
    i == 0 || sorted[i - 1] < sorted[i] || sorted[i - 1] == sorted[i] && old[i - 1] < old[i]
  in all (\i -> ascends i && sorted[i] == keys[old[i]]) (iota n)

entry finds_extrema (seed: i64) (n: i64) : bool =
  let xs = draw seed 9 n
  let first x = loop i = 0 while xs[i] != x do i + 1
  in argmin (<=) xs == first (i64.minimum xs) && argmax (<=) xs == first (i64.maximum xs)

entry with_nan (xs: []f32) = (sort (<=) xs, argmin (<=) xs, argmax (<=) xs)

-- Composing affine maps does not commute.
entry segments (seed: i64) (k: i64) : bool =
  let lengths = draw seed 5 k
  let [n] ids: [n]i64 = segment_ids lengths
  let compose (a, b) (c, d) = (a * c, b * c + d)
  let xs = zip (draw (seed + 1) 7 n) (draw (seed + 2) 7 n)
  let scanned = segmented_scan compose (1, 0) lengths xs
  let starts = map2 (-) (scan (+) 0 lengths) lengths
  let fold start end = foldl compose (1, 0) xs[start:end]
  let reduced = segmented_reduce compose (1, 0) lengths xs
  let [m] filled: [m]i64 = filter (> 0) lengths
  in all (\i -> scanned[i] == fold starts[ids[i]] (i + 1)) (iota n)
     && and (map3 (\total start length -> total == fold start (start + length)) reduced starts lengths)
     && and (map2 (==) (sized m (run_lengths (==) ids)) filled)

entry sums (lengths: []i64) (xs: []i32) = segmented_reduce (+) 0 lengths xs
