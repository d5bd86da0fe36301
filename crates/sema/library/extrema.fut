-- | Where the least and the greatest element are, by any total order `<=`.
--
-- Of equal elements, the first is taken. One that is not `<=` itself, as a NaN is not, is taken only
-- if all are such. The array must not be empty.

-- | The index of the least element.
def argmin [n] 't (le: t -> t -> bool) (xs: [n]t) : i64 =
  let precedes x y = le x y || !(le y y)
  let better (x, i) (y, j) =
    if precedes x y && (i < j || !(precedes y x)) then (x, i) else (y, j)
  -- The first element takes part anyway, so it can stand in for a neutral one.
  in (reduce_comm better (xs[0], 0) (zip xs (iota n))).1

-- | The index of the greatest element.
def argmax [n] 't (le: t -> t -> bool) (xs: [n]t) : i64 = argmin (flip le) xs
