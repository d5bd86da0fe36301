-- A Hessian, where a factor of a product is zero; and an inner derivative that must not confuse its
-- argument with the outer one's.
-- ==
-- entry: hessian
-- input { [0.0, 2.0, 3.0] } output { [[0.0, 3.0, 2.0], [3.0, 0.0, 0.0], [2.0, 0.0, 0.0]] }

-- ==
-- entry: distinct
-- input { 5.0 } output { 1.0 1.0 }

entry hessian [n] (xs: [n]f64) =
  jmp (\xs -> vjp f64.product xs 1) xs (tabulate_2d n n (\i j -> f64.bool (i == j)))

entry distinct (x: f64) =
  (jvp (\x -> x * jvp (x +) x 1) x 1, vjp (\x -> x * vjp (x +) x 1) x 1)
