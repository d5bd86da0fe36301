-- A sparse matrix times a vector. Row i has the entries from starts[i] up to starts[i + 1], and rows
-- may differ in length by any amount.
--
--   kenaz run examples/spmv.fut '[0, 2, 2, 3]' '[0, 2, 1]' '[1, 2, 3]' '[10, 20, 30]'
--
-- ==
-- input { [0i64, 2, 2, 3] [0, 2, 1] [1f32, 2, 3] [10f32, 20, 30] } output { [70f32, 0, 60] }
-- input { [0i64] empty([0]i32) empty([0]f32) [1f32] } output { empty([0]f32) }
-- input { [0i64, 2] [0, 3] [1f32, 2] [10f32, 20, 30] } error: Index \[3\] out of bounds

def main [entries] (starts: []i64) (columns: [entries]i32) (values: [entries]f32) (x: []f32) =
  let row from to = f32.sum (map2 (\column value -> value * x[column]) columns[from:to] values[from:to])
  in tabulate (length starts - 1) (\i -> row starts[i] starts[i + 1])
