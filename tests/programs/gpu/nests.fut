-- A nest gives the same result when it is distributed as when each thread has arrays of its own.
-- ==
-- input { 3i64 20i64 true } output { 3697395i32 }
-- input { 0i64 20i64 false } output { 0i32 }
-- compiled input { 40000i64 5i64 false } output { -968302656i32 }

-- A division that is the same for the whole nest must not run if that is empty.
-- ==
-- entry: divides
-- input { empty([0]i64) } output { empty([0]i64) }
-- input { [1i64, 2, 3] } output { [19i64, 31i64, 43i64] }

entry divides [n] (xs: [n]i64) =
  map (\x -> let ys = scan (+) 0 (map (+ x) (iota n)) in i64.sum (map (+ ys[7 % n]) ys)) xs

-- A block's first thread calls a function, in a kernel in which nothing can fail.
-- ==
-- entry: calls
-- input { [1i64, 2] } output { [11480i64, 13940] }

#[noinline]
def square (x: i64) : i64 = x * x

entry calls (xs: []i64) =
  #[flattening(only_intra)]
  map (\x -> let k = square x in i64.sum (scan (+) 0 (map (+ k) (iota 40)))) xs

def smooth [n] (xs: [n]i32) : [n]i32 = tabulate n (\j -> xs[j] + xs[(j + 1) % n])

def row (n: i64) (mirror: bool) (i: i64) : i32 =
  let xs = loop xs = tabulate n (\j -> i32.i64 (i + j * j)) for _round < 3 do smooth xs
  let xs = if mirror then reverse (scan (+) 0 xs) else map (* 3) xs
  let xs = copy xs with [0] = 5
  let counts = hist (+) 0 n (map (\x -> i64.i32 x % n) xs) xs
  let moved = scatter (copy counts) (map (\j -> n - 2 - j) (iota n)) counts
  in i32.sum (map2 (\x j -> x * i32.i64 j) moved (iota n))

def main (m: i64) (n: i64) (mirror: bool) : i32 = i32.sum (tabulate m (row n mirror))
