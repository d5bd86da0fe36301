-- An entry point checks the sizes that its parameters state, even if it never reads them.
-- ==
-- input { [1, 2] [[1, 2, 3], [4, 5, 6]] } output { 2i64 }
-- input { [1] [[1, 2, 3], [4, 5, 6]] } error: rows
-- input { [1] [[1, 2]] } error: rows

def main [n] (_first: [n]i32) (rows: [n][3]i32) = n
