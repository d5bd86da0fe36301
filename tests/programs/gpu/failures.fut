-- A check that fails in a kernel is reported with its values, and stops the kernels after it.
-- ==
-- entry: in_map in_reduction in_scan
-- input { 3000i64 1234i64 } error: Index \[-7\] out of bounds for array of shape \[3000\]

-- ==
-- entry: in_function
-- input { 600i64 } error: (?s)division by zero.*failures.fut:22.*failures.fut:24

def gather (n: i64) (bad: i64) : [n]i64 =
  let xs = opaque (iota n)
  in tabulate n (\i -> xs[if i == bad then -7 else i])

def follow [n] (places: [n]i64) : [n]i64 = map (\i -> #[unsafe] places[i]) (opaque places)

entry in_map (n: i64) (bad: i64) = follow (gather n bad)
entry in_reduction (n: i64) (bad: i64) = i64.sum (gather n bad)
entry in_scan (n: i64) (bad: i64) = follow (scan i64.max 0 (gather n bad))

#[noinline]
def inverse (x: i64) : i64 =
  1000 / x

entry in_function (n: i64) = tabulate n (\i -> inverse (i - 300))
