-- Recursive functions return arrays of new sizes, and may call themselves through other functions.
-- ==
-- entry: sorted
-- input { [3, 1, 4, 1, 5, 9, 2] } output { [1, 1, 2, 3, 4, 5, 9] }
-- input { empty([0]i32) } output { empty([0]i32) }

-- ==
-- entry: indirect
-- input { 10 } output { 55 }

def sort [n] (xs: [n]i32) : []i32 =
  if n <= 1
  then xs
  else sort (filter (< xs[0]) xs) ++ filter (== xs[0]) xs ++ sort (filter (> xs[0]) xs)

def call (f: i32 -> i32) (x: i32) = f x

def fibonacci (n: i32) : i32 = if n < 2 then n else call fibonacci (n - 1) + call fibonacci (n - 2)

entry sorted (xs: []i32) = sort xs

entry indirect (n: i32) = fibonacci n
