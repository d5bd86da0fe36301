-- Of equal candidates, only the leftmost gets the adjoint.
-- ==
-- input { [1.0, 4.0, 4.0] } output { [0.0, 1.0, 0.0] 20.0 [0.0, 1.0, 0.0] [1.0, 0.0, 0.0] }

def main (xs: [3]f64) =
  let top (start: f64) (xs: [3]f64) = reduce_by_index [start] f64.max (-f64.inf) [0, 0, 0] xs
  in ( vjp f64.maximum xs 1
     , jvp f64.maximum xs [10, 20, 30]
     , vjp (top 0) xs [1]
     , vjp (\xs -> top (xs[0] + 3) xs) xs [1]
     )
