-- What cannot be a kernel runs on host copies of its arrays.
-- ==
-- input { [3i64, 0, 5] } output { [2i64, 0, 5] }

def fibonacci (n: i64) : i64 = if n < 2 then n else fibonacci (n - 1) + fibonacci (n - 2)

def main (ns: []i64) = map fibonacci ns
