-- In reverse mode, a `while` loop may make as many trips as its bound, and no more.
-- ==
-- entry: bounded counted
-- input { 3 2.0 } output { 12.0 }
-- input { 0 2.0 } output { 0.0 }

-- ==
-- entry: bounded
-- input { 4 2.0 } error: exceeds its #\[bound\(3\)\]

entry bounded (n: i32) (x: f64) =
  vjp (\x -> (#[bound(3)] loop (i, power) = (0, 1) while i < n do (i + 1, power * x)).1) x 1f64

entry counted (n: i32) (x: f64) =
  vjp (\x -> (loop (i, power) = (0, 1) while i < n do (i + 1, power * x)).1) x 1f64
