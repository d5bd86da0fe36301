-- An array of units holds no data, but has a shape.
-- ==
-- input { 3i64 [1, -1, 2] } output { 6i64 2i64 }

def main (n: i64) (xs: []i32) =
  ( length (#[opaque] flatten (replicate 2 (replicate n ())))
  , length (#[opaque] map (\_ -> ()) (filter (> 0) xs))
  )
