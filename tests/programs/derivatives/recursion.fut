-- Recursion over arrays, and a `flatmap` whose pieces differ in length.
-- ==
-- entry: product
-- input { [2.0, 3.0, 5.0] } output { [15.0, 10.0, 6.0] 31.0 }

-- ==
-- entry: pieces
-- input { [2i64, 0, 3] [1.0, 2.0, 3.0] } output { [4.0, 0.0, 18.0] }

def by_halves [n] (xs: [n]f64) : f64 =
  if n == 1 then xs[0] else by_halves xs[:n / 2] * by_halves xs[n / 2:]

entry product (xs: []f64) = (vjp by_halves xs 1, jvp by_halves xs (map (const 1) xs))

entry pieces [n] (counts: [n]i64) (xs: [n]f64) =
  let total xs = f64.sum (flatmap (\(k, x) -> (replicate k (x * x), ())) (zip counts xs)).3
  in vjp total xs 1
