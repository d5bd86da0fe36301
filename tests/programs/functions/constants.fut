-- Constants may be arrays of computed size or closures, and a caller may overwrite a copy of one.
-- ==
-- input { 1i64 } output { [0i64, 7i64, 16i64] [0i64, 4i64, 16i64] 16i64 }

def squares = map (\x -> x * x) (filter (\x -> x % 2 == 0) (iota 5))

def lookup = let shifted = rotate 1 squares in \(i: i64) -> shifted[i]

def main (i: i64) = (copy squares with [i] = 7, copy squares, lookup i)
