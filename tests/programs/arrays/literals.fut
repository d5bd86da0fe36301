-- Literals of constants, of computed rows and of records, and updates of a constant one.
-- ==
-- entry: kinds
-- input { 7 } output { [[1, 2], [3, 4]] [[7, 2], [3, 8]] [1, 7] [true, false] [104u8, 105u8] }

-- ==
-- entry: overwritten
-- input { 3i64 } output { [[9, 2, 3], [1, 9, 3], [1, 2, 9]] }

entry kinds (x: i32) =
  let (numbers, flags) = unzip [(1i32, true), (x, false)]
  in ([[1i32, 2], [3, 4]], [[x, 2], [3, x + 1]], numbers, flags, "hi")

entry overwritten (n: i64) = tabulate n (\i -> [1i32, 2, 3] with [i] = 9)
