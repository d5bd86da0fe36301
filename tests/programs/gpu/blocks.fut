-- What the threads of a block do together gives the same results as the other versions of a nest.
-- ==
-- entry: folds
-- input { 5i64 70i64 } output { 1888269771i32 }
-- input { 3i64 0i64 } output { 0i32 }
-- compiled input { 2i64 1500i64 } output { 24638076i32 }

-- ==
-- entry: control
-- input { 7i64 45i64 } output { 999948910i32 }

-- ==
-- entry: bins
-- input { 4i64 300i64 } output { -1406029094i32 }

-- ==
-- entry: matrices
-- input { 3i64 5i64 37i64 } output { -239260814i32 }
-- input { 2i64 70i64 3i64 } output { 401119860i32 }

-- ==
-- entry: accumulates
-- input { 6i64 40i64 } output { 74860f32 }

-- ==
-- entry: too_large
-- compiled input { 2i64 3000000i64 } output { -1366470186i32 }

-- ==
-- entry: fails
-- input { 9i64 100i64 0i64 } error: Index \[100\] out of bounds for array of shape \[100\].*blocks.fut:93
-- input { 9i64 100i64 1i64 } error: division by zero.*blocks.fut:94
-- input { 9i64 100i64 2i64 } error: Index \[-1\] out of bounds for array of shape \[100\].*blocks.fut:95
-- input { 9i64 100i64 3i64 } error: Assertion is false.*blocks.fut:96
-- input { 9i64 100i64 4i64 } output { -1627261860i32 }

def noise (n: i64) (seed: i64) : [n]i32 = tabulate n (\j -> i32.i64 ((seed * 31 + j * j) % 97))

-- It depends on the order of its elements.
def digest [n] (xs: [n]i32) : i32 =
  (reduce (\(a, p) (b, q) -> (a * q + b, p * q)) (0, 1) (map (\x -> (x, 31)) xs)).0

def in_blocks (m: i64) (f: i64 -> i32) : i32 = digest (opaque (#[flattening(only_intra)] tabulate m f))

entry folds (m: i64) (n: i64) =
  in_blocks m (\i ->
    let xs = scan (+) 0 (noise n i)
    let top = i32.maximum xs
    in digest (map (top -) (reverse xs)))

-- Loops and branches differ between blocks, and an array may be the input or one in shared memory.
entry control (m: i64) (n: i64) =
  let rows = opaque (tabulate m (noise n))
  in in_blocks m (\i ->
       let xs = if i % 2 == 0 then rows[i] else scan (+) 0 rows[i]
       let (xs, _) = loop (xs, k) = (xs, i) while k > 0 do (map2 (-) (rotate 1 xs) xs, k / 2)
       let xs = loop xs = copy xs for j in 1..<n do xs with [j] = xs[j] + xs[j - 1] / 3
       let first = xs[0]
       let xs[0] = xs[n - 1]
       let xs[n - 1] = first
       in digest (loop xs for _round < i do scan (^) 0 (reverse xs)))

entry bins (m: i64) (n: i64) =
  in_blocks m (\i ->
    let xs = noise n i
    let keys = map (\x -> i64.i32 x % 23 - 1) xs
    let sums = hist (+) 0 20 keys xs
    let bytes = hist (*) 1 20 keys (map (\x -> u8.i32 x | 1) xs)
    let best = hist (\a b -> if a.0 > b.0 || a.0 == b.0 && a.1 < b.1 then a else b) (-1, n) 20 keys (zip xs (iota n))
    let moved = scatter (copy xs) (map (\j -> n - 2 * j) (iota n)) xs
    in digest (map3 (\s b (x, j) -> s + i32.u8 b + x * i32.i64 j) sums bytes best) + digest moved)

-- The operations inside a block have segments of their own.
entry matrices (m: i64) (h: i64) (w: i64) =
  in_blocks m (\i ->
    let a = map (scan (+) 0) (tabulate h (\r -> noise w (i + r)))
    let b = map (\column -> map (+ digest column) column) (transpose a)
    in digest (map i32.sum b))

entry accumulates (m: i64) (n: i64) =
  let loss (xs: [n]f32) =
    f32.sum (#[flattening(only_intra)] tabulate m (\i -> f32.sum (scan (+) 0 (rotate i xs))))
  in f32.sum (map2 (*) (vjp loss (replicate n 1) 1) (tabulate n f32.i64))

-- Another version takes over where shared memory is too small.
entry too_large (m: i64) (n: i64) = in_blocks m (\i -> i32.sum (reverse (scan (+) 0 (noise n i))))

-- One thread of one block fails: in a map, in a scan, alone in a loop, or with all the others.
entry fails (m: i64) (n: i64) (which: i64) =
  in_blocks m (\i ->
    let bad (step: i64) (j: i64) = i64.bool (which == step && i == 4 && j == n - 1)
    let xs = scan (+) 0 (noise n i)
    let xs = tabulate n (\j -> xs[j + bad 0 j])
    let xs = scan (+) 0 (map2 (\x j -> x / i32.i64 (1 - bad 1 j)) (reverse xs) (iota n))
    let xs = loop xs for j < n do xs with [j] = xs[-(bad 2 j)] + xs[j]
    let top = assert (bad 3 (n - 1) == 0) (i32.maximum xs)
    in digest (map (+ top) xs))
