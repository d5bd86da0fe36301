-- What the tests of a device's host side run.

entry sums (xs: []f64) = scan (+) 0 xs

entry picked (xs: []i32) (places: []i64) = map (\i -> xs[i]) places

-- Makes an array of each size, one after another.
entry in_turn (sizes: []i64) =
  loop total = 0 for size in sizes do total + last (opaque (map (* 2) (iota size)))

entry everything [m] [n] (xss: [m][n]i32) =
  let xs = flatten xss
  in ( map (map (+ 1)) xss
     , map (scan (+) 0) xss
     , copy (transpose xss)
     , filter (> 0) xs
     , i32.sum xs
     , hist (+) 0 (m * n) (map i64.i32 xs) xs
     )
