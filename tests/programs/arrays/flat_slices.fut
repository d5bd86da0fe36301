-- Flat slices read and write a one-dimensional array with any strides.
-- ==
-- entry: windows
-- input { [1, 2, 3, 4] 3i64 } output { [[1, 2], [2, 3], [3, 4]] }
-- input { [1, 2, 3, 4] 4i64 } error: out of bounds

-- ==
-- entry: place
-- input { [0, 0, 0, 0, 0, 0] [[1, 2], [3, 4]] } output { [0, 2, 1, 0, 4, 3] }

entry windows (xs: []i32) (count: i64) = intrinsics.flat_index_2d xs 0 count 1 2 1 :> [count][2]i32

entry place (xs: *[]i32) (block: [][]i32) = intrinsics.flat_update_2d xs 2 3 (-1) block
