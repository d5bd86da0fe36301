-- In reverse mode, a `while` loop may make as many trips as its bound, and no more.
-- ==
-- entry: bounded counted
-- input { 3 2.0 } output { 12.0 }
-- input { 0 2.0 } output { 0.0 }

-- ==
-- entry: bounded
-- input { 4 2.0 } error: exceeds its #\[bound\(3\)\]

-- A gradient checks an index, though it does not need the element.
-- ==
-- entry: element
-- input { 1i64 [5.0, 6.0] } output { [0.0, 1.0] }
-- input { 2i64 [5.0, 6.0] } error: out of bounds

entry element (at: i64) (xs: []f64) = vjp (\xs -> xs[at]) xs 1

entry bounded (n: i32) (x: f64) =
  vjp (\x -> (#[bound(3)] loop (i, power) = (0, 1) while i < n do (i + 1, power * x)).1) x 1f64

entry counted (n: i32) (x: f64) =
  vjp (\x -> (loop (i, power) = (0, 1) while i < n do (i + 1, power * x)).1) x 1f64
