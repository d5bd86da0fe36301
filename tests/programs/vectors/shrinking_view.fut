-- A loop's shrinking view of an array outlives the trip that replaces the array.
-- ==
-- input { 3i64 6i64 } output { 5935820i64 }
-- input { 40i64 9i64 } output { 5256481366i64 }

def noise (i: i64) : i64 = (((i + 1) * 2654435761) >> 7) % 1009
def digest [n] (xs: [n]i64) : i64 = i64.sum (map2 (\i x -> (i + 1) * x) (iota n) xs)

def main (n: i64) (m: i64) =
  let run i =
    let first = tabulate m (\j -> noise (i + j))
    let (xs, ys) =
      loop (xs, ys) = (first, first[1:]) for trip < 4 do
        (tabulate m (\j -> xs[j] + ys[j % length ys] + i64.sum ys), xs[trip + 1:])
    in digest xs + digest ys
  in digest (tabulate n run)
