-- A negative size fails before anything is allocated or counted with it.
-- ==
-- entry: unread rows scratch no_rows slices
-- input { 0i64 } output { 0i64 }
-- input { -2i64 } error: Range 0..1..<-2 is invalid

entry unread (n: i64) = i64.sum (map (\_ -> 1) (iota n))

entry rows (n: i64) = i64.sum (flatten (#[opaque] map (\x -> replicate n x) [1, 2]))

entry scratch (n: i64) = i64.sum (scatter (#[scratch] replicate n 0) (iota n) (iota n))

-- The size of a map's rows comes first, even if there are none.
entry no_rows (n: i64) = length (map (\x -> replicate n x) (iota 0))

entry slices (n: i64) = i64.sum (flatten (#[opaque] map (\xs -> xs[:n]) [[1], [2]]))
