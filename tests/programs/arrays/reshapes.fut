-- Flattening follows the order of a view, not of the memory behind it.
-- ==
-- entry: by_columns
-- input { [[1, 2, 3], [4, 5, 6]] } output { [1, 4, 2, 5, 3, 6] }

-- ==
-- entry: rows
-- input { 2i64 2i64 [1, 2, 3, 4] } output { [[4, 3], [2, 1]] }
-- input { -2i64 -2i64 [1, 2, 3, 4] } error: Cannot unflatten

-- ==
-- entry: joined
-- input { [[1, 2]] [[3, 4], [5, 6]] } output { [[3, 4], [5, 6], [1, 2]] }

entry by_columns (grid: [][]i32) = flatten (transpose grid)

entry rows (n: i64) (m: i64) (xs: []i32) = unflatten (reverse xs :> [n * m]i32)

entry joined [m] (top: [][m]i32) (bottom: [][m]i32) = rotate 1 (top ++ bottom)
