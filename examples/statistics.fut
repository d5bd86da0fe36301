-- The mean and standard deviation of some numbers.
--
--   kenaz run examples/statistics.fut '[2, 4, 4, 4, 5, 5, 7, 9]'
--
-- ==
-- input { [2.0, 4.0, 4.0, 4.0, 5.0, 5.0, 7.0, 9.0] } output { 5.0 2.0 }
-- input { empty([0]f64) } error: Assertion is false

def mean [n] (xs: [n]f64) : f64 = assert (n > 0) (f64.sum xs / f64.i64 n)

def main (xs: []f64) : (f64, f64) =
  let centre = mean xs
  in (centre, f64.sqrt (mean (map (\x -> (x - centre) ** 2) xs)))
