-- A slice is in bounds if it is empty, or if its first and last elements are.
-- ==
-- entry: strided
-- input { [1, 2, 3, 4, 5] 0i64 5i64 2i64 } output { [1, 3, 5] }
-- input { [1, 2, 3, 4, 5] 0i64 7i64 4i64 } output { [1, 5] }
-- input { [1, 2, 3, 4, 5] 4i64 -1i64 -3i64 } output { [5, 2] }
-- input { [1, 2, 3, 4, 5] 9i64 9i64 1i64 } output { empty([0]i32) }
-- input { [1, 2, 3, 4, 5] 0i64 7i64 2i64 } error: Index \[0:7:2\] out of bounds
-- input { [1, 2, 3, 4, 5] 3i64 1i64 1i64 } error: Index \[3:1:1\] out of bounds

-- ==
-- entry: every
-- input { [1, 2, 3, 4, 5] 2i64 } output { [1, 3, 5] }
-- input { [1, 2, 3, 4, 5] -2i64 } output { [5, 3, 1] }
-- input { [1, 2, 3] -9223372036854775808i64 } output { [3] }
-- input { empty([0]i32) -2i64 } output { empty([0]i32) }

-- ==
-- entry: mixed
-- input { [[1, 2, 3], [4, 5, 6]] } output { [5, 2] [[2, 3]] [6, 5, 4] }

entry strided (xs: []i32) (start: i64) (end: i64) (stride: i64) = xs[start:end:stride]

entry every (xs: []i32) (stride: i64) = xs[::stride]

entry mixed (grid: [][]i32) = (grid[::-1, 1], grid[:1, 1:], grid[1, ::-1])
