-- Reverse mode follows a custom rule, also inside a map. Forward mode does not.
-- ==
-- input { [1.5, -2.25] } output { [2.0, -2.0] [4.0, -4.0] [0.0, 0.0] [3.0, -4.5] }

-- A rule's tape varies like any other value when the rule itself is differentiated.
-- ==
-- entry: curvature
-- input { 3.0 } output { 2.0 2.0 }

def straight_through (x: f64) = with_vjp f64.round (\_ adjoint -> adjoint) x

def square (x: f64) = with_vjp_tape (\x -> (x, x * x)) (\(x, adjoint) -> 2 * x * adjoint) x

def main (xs: []f64) =
  let squares = map (\x -> straight_through x ** 2)
  let ones = map (const 1) xs
  in (map straight_through xs, vjp squares xs ones, jvp squares xs ones, vjp (map square) xs ones)

entry curvature (x: f64) = let slope x = vjp square x 1 in (vjp slope x 1, jvp slope x 1)
