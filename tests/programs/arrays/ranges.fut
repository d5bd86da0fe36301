-- Ranges run either way, and count correctly in narrow types.
-- ==
-- entry: through
-- input { 1 3 7 } output { [1, 3, 5, 7] }
-- input { 7 4 0 } output { [7, 4, 1] }
-- input { 2 2 5 } error: Range 2..2...5 is invalid

-- ==
-- entry: narrow
-- input { -100i8 0i8 127i8 } output { [-100i8, 0i8, 100i8] }

-- ==
-- entry: down
-- input { 102i8 99i8 } output { [102i8, 101i8, 100i8] }
-- input { 5i8 5i8 } output { empty([0]i8) }

-- ==
-- entry: count
-- input { -2i64 2i64 } output { 5i64 }
-- compiled input { -9223372036854775807i64 9223372036854775807i64 } error: Range

entry count (first: i64) (last: i64) = length (first...last)

entry through (first: i32) (second: i32) (last: i32) = first..second...last

entry narrow (first: i8) (second: i8) (end: i8) = first..second..<end

entry down (first: i8) (end: i8) = first..>end
