-- Each kind of statement in a nest whose sizes vary. A GPU gets only the flat version of these.
-- ==
-- entry: folds
-- input { [3i64, 0, 70, 41, 0, 1, 18] } output { [11i64, 0, 3029259, 358777, 0, 0, 13571] }
-- input { empty([0]i64) } output { empty([0]i64) }

-- ==
-- entry: writes
-- input { [3i64, 0, 70, 41, 0, 1, 18] } output { [5i64, 0, 26706, 7858, 0, 1, 1219] }

-- ==
-- entry: matrices
-- input { [3i64, 0, 70, 41, 0, 1, 18] } output { [116i64, 0, 340515, 68060, 0, 0, 126786] }

-- ==
-- entry: branches
-- input { [3i64, 0, 70, 41, 0, 1, 18] } output { [24613i64, 0, 13800, 98105, 0, 21945, 210] }

-- ==
-- entry: loops
-- input { [3i64, 0, 70, 41, 0, 1, 18] } output { [58i64, 0, 719205411, 17519832, 0, 0, 203497] }
-- input { empty([0]i64) } output { empty([0]i64) }

-- ==
-- entry: pieces
-- input { [3i64, 0, 70, 41, 0, 1, 18] } output { [11i64, 0, 111067, 21867, 0, 0, 2046] }

-- ==
-- entry: recursion
-- input { [3i64, 0, 70, 41, 0, 1, 18] } output { [15i64, 0, 22513, 7029, 0, 5, 299] }
-- input { empty([0]i64) } output { empty([0]i64) }

-- ==
-- entry: bad_index
-- input { [3i64, 900, 2] } error: Index \[2\] out of bounds for array of shape \[2\]

-- ==
-- entry: bad_size
-- input { [3i64, -1, 5] } error: Range 0..1..<-1 is invalid

-- ==
-- entry: bad_call
-- input { [1i64, 3000] } error: Index \[0:2\] out of bounds for array of shape \[1\]

def each 'a (f: i64 -> a) (ns: []i64) = #[flattening(only_inner)] map f ns

def weigh [n] (xs: [n]i64) : i64 = i64.sum (map2 (\x i -> x * (i + 1)) xs (iota n))

-- The operator uses its iteration's size, and does not commute.
entry folds = each (\n ->
  let compose (a, b) (c, d) = (a * c % (n + 2), (b * c + d) % (n + 2))
  in (reduce compose (1, 0) (tabulate n (\i -> (i % 3 + 1, i)))).1 + weigh (scan (+) 0 (iota n)))

entry writes = each (\n ->
  let counts = hist (+) 0 (n / 3) (map (\i -> i * i % 7) (iota n)) (iota n)
  let turned = scatter (replicate n 1) (map (\i -> n - 2 * i) (iota n)) (iota n)
  in weigh counts + weigh (turned with [:n / 3] = counts))

entry matrices = each (\n ->
  let table = tabulate_2d (n % 5) n (\i j -> i * j)
  in weigh (flatten (transpose (map (scan (+) 0) table))) + weigh (flatten [iota n, reverse (iota n)]))

entry branches = each (\n ->
  weigh (if n % 2 == 0 then filter (\i -> i % 3 == 0) (iota n) else iota n ++ scan (+) 0 (iota 20)))

entry loops = each (\n ->
  let halved = loop xs = iota n while length xs > 3 do map (+ i64.sum xs) xs[::2]
  let stepped = loop xs = iota n for i < n % 4 do map (+ i) (reverse xs)
  let in_turn = loop xs = iota n for i < n - 1 do xs with [i + 1] = xs[i] + 2
  in weigh halved + weigh stepped + weigh (iterate 2 (scan (+) 0) in_turn))

entry pieces = each (\n -> weigh (flatmap' (\i -> replicate (i % 3) i) (iota n)).3)

-- The table is the same in every call, and is passed once.
def leaves (table: []i64) (n: i64) : []i64 =
  if n < 3 then table[:n] else (flatmap' (leaves table) (tabulate (n % 3 + 2) (\i -> n / (i + 2)))).3

entry recursion = each (\n -> weigh (leaves [5, 7, 11] n))

entry bad_index = each (\n -> i64.sum (map (\i -> (scan (+) 0 (iota n))[i64.max i 2]) (iota n)))

entry bad_size = each (\n -> weigh (iota n))

entry bad_call = each (\n -> weigh (leaves [5] n))
