-- A map over no elements still knows the shape of its rows.
-- ==
-- input { empty([0]i32) 2i64 } output { empty([0][3][4]i32) }
-- input { [7] 1i64 } output { [[[7, 7], [7, 7]]] }

def main (xs: []i32) (n: i64) = map (\x -> replicate (n + 1) (replicate (2 * n) x)) xs
