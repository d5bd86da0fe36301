-- An accumulator can go to a recursive function, and a branch can choose between two.
-- ==
-- entry: tree
-- input { [3i64, 0i64, 5i64] } output { [5, 7, 4, 3, 1, 1] }
-- input { empty([0]i64) } output { [0, 0, 0, 0, 0, 0] }

-- ==
-- entry: rows
-- input { [1i64, 3i64] } output { [[0i64, 0i64], [1i64, 1i64], [0i64, 0i64], [3i64, 9i64]] }

-- ==
-- entry: choose
-- input { [0i64, 1i64, 2i64] } output { [0, 3, 6] }

type~ totals [n] = intrinsics.acc ([n]i32)

-- Counts the calls that computing a Fibonacci number makes.
def visit [n] (totals: *totals [n]) (i: i64) : *totals [n] =
  let totals = intrinsics.acc_write totals i 1
  in if i < 2 then totals else visit (visit totals (i - 1)) (i - 2)

entry tree (roots: []i64) = intrinsics.hist_stream (replicate 6 0) (+) 0 visit roots

entry rows (is: []i64) =
  let write (acc: *intrinsics.acc ([4][2]i64)) i = intrinsics.acc_write acc i [i, i * i]
  in intrinsics.scatter_stream (replicate 4 [0, 0]) write is

entry choose (is: []i64) =
  let row (outer: *totals [3]) (i: i64) =
    let inner (own: *totals [3]) (j: i64) = if j <= i then intrinsics.acc_write own j (i32.i64 j) else outer
    let sums = intrinsics.hist_stream (replicate 3 0) (+) 0 inner is
    in intrinsics.acc_write outer i (i32.sum sums + i32.i64 (i + 1) * i32.i64 (i64.min i 1))
  in intrinsics.hist_stream (replicate 3 0) (+) 0 row is
