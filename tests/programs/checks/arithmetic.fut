-- Division is checked, but only where it is evaluated.
-- ==
-- entry: divide
-- input { -7 2 } output { -4 1 -3 -1 }
-- input { 1 0 } error: division by zero

-- ==
-- entry: guarded
-- input { 6 0 } output { false true }
-- input { 6 2 } output { true true }

entry divide (x: i32) (y: i32) = (x / y, x % y, x // y, x %% y)

entry guarded (x: i32) (y: i32) = (y != 0 && x / y > 1, y == 0 || x / y > 1)
