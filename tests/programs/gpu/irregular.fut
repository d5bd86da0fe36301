-- Arrays whose sizes differ between threads or blocks get room as they turn out to need it.
-- ==
-- entry: sums
-- input { [3i64, 0, 500, 41] } output { [1i64, 0i64, 2593739625i64, 111930i64] 2593851556i64 }

-- ==
-- entry: filters
-- input { [3i64, 0, 500, 41] } output { [4i64, 0i64, 8174839i64, 18279i64] }

-- ==
-- entry: grows
-- input { [3i64, 0, 9, 6] } output { [107i64, 3i64, 2777616i64, 20346i64] }

-- ==
-- entry: counts
-- input { [3i64, 0, 500, 41] } output { [3i64, 0i64, 2593851557i64] }

-- ==
-- entry: compacts
-- input { [3i64, 0, 500, 41, 2, 77] } output { [-1i64, -1i64, 3i64, 0i64, -1i64, 500i64, 41i64, 2i64, -1i64, 77i64, -1i64, -1i64] }

-- ==
-- entry: fails
-- input { [3i64, 900, 0] } error: Index \[-1\] out of bounds for array of shape \[0\]

def weigh (n: i64) : i64 = i64.sum (map2 (*) (iota n) (reverse (scan (+) 0 (iota n))))

entry sums (ns: []i64) = (map weigh ns, i64.sum (map weigh (opaque ns)))

entry filters = map (\n -> filter (\x -> x % 3 != 1) (iota n) |> scan (+) 0 |> reverse |> scan (^) 0 |> i64.sum)

-- An array outlives the trip that made it, by one trip or by several.
entry grows =
  map (\(n: i64) ->
    let (xs, ys) =
      loop (xs, ys) = ([1i64], [2i64]) for i < n do
        (map (+ i) xs ++ reverse xs, if i % 3 == 0 then xs else ys)
    in i64.sum (scan (+) 0 xs) + i64.sum (scan (+) 0 ys))

-- An attempt that runs out of room must leave no trace in a histogram, or in a scatter's target.
entry counts (ns: []i64) = hist (+) 0 3 (map (% 3) ns) (map (\n -> weigh n + 1) ns)

entry compacts (ns: []i64) =
  let places = scan (+) 0 (map (\n -> 1 + (#[sequential] weigh n) % 2) ns)
  in scatter (replicate 12 (-1)) places ns

entry fails = map (\n -> (scan (+) 0 (reverse (scan (+) 0 (iota n))))[n - 1])
