-- Arrays of more than 2^31 elements. They need a few GB, so `cargo test` leaves them out.

def beyond : i64 = 2 ** 31 + 1000

def pattern (i: i64) : i8 = i8.i64 (i >> 28) + i8.i64 (i & 3)

-- ==
-- entry: mapped
-- compiled input { [0i64, 2147483647i64, 2147483648i64, 2147484647i64] }
-- output { [0i8, 10i8, 8i8, 11i8] }
entry mapped (places: []i64) =
  let xs = opaque (tabulate beyond pattern)
  in map (\i -> xs[i]) places

-- ==
-- entry: reduced
-- compiled input { 10i8 } output { 67109364i64 2147484647i64 }
entry reduced (least: i8) =
  let xs = opaque (tabulate beyond pattern)
  in ( i64.sum (map (\x -> i64.bool (x >= least)) xs)
     , i64.maximum (map2 (\x i -> if x > least then i else 0) xs (iota beyond))
     )

-- ==
-- entry: scanned
-- compiled input { [2147483646i64, 2147483647i64, 2147483648i64, 2147484647i64] }
-- output { [7i8, 7i8, 8i8, 8i8] }
entry scanned (places: []i64) =
  let xs = opaque (scan i8.max 0 (tabulate beyond (\i -> i8.i64 (i >> 28))))
  in map (\i -> xs[i]) places

-- ==
-- entry: counted
-- compiled input { [2147483650i64, 2i64, 2147483650i64, 4294967298i64] } output { [1i8, 2i8] 2i8 }
entry counted (places: []i64) =
  let bins = opaque (hist (+) 0 beyond places (map (const 1i8) places))
  in (map (\i -> bins[i]) [2, 2147483650i64], bins[2147483650i64])

-- ==
-- entry: transposed
-- compiled input { 50000i64 } output { 9i8 12i8 }
entry transposed (side: i64) =
  let square = opaque (unflatten (tabulate (side * side) pattern))
  let flat = opaque (copy (flatten (transpose square)))
  in (flat[side - 1], last flat)
