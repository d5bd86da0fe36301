-- Each form of loop, with sizes that change and parameters that trade places.
-- ==
-- entry: doubling
-- input { [1] 3i64 } output { [1, 2, 2, 3] }
-- input { [1, 1, 1] 3i64 } output { [1, 1, 1] }

-- ==
-- entry: swapping
-- input { 3i8 } output { [2, 3] [1] }
-- input { 0i8 } output { [1] [2, 3] }

-- ==
-- entry: over_rows
-- input { [[1, 2], [3, 4]] } output { 14 }

entry doubling (start: []i32) (wanted: i64) =
  loop xs = start while length xs < wanted do xs ++ map (+ 1) xs

entry swapping (n: i8) = loop (xs, ys) = ([1i32], [2i32, 3]) for _i < n do (ys, xs)

entry over_rows (rows: [][]i32) = loop total = 0 for row in rows do total + i32.product row
