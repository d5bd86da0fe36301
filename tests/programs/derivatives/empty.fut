-- Nothing is read at an index that only an empty map or loop would have reached.
-- ==
-- input { empty([0]f64) 1000000i64 [1.0, 2.0] } output { [0.0, 0.0] }
-- input { [3.0, 4.0] 1i64 [1.0, 2.0] } output { [0.0, 14.0] }

def main (weights: []f64) (at: i64) (xs: []f64) =
  let total (xs: []f64) =
    f64.sum (map (\w -> w * xs[at]) weights) + loop sum = 0 for w in weights do sum + w * xs[at]
  in vjp total xs 1
