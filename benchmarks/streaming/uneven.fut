-- Rows whose lengths fall eightfold, so that the first holds most of the work.

def main (longest: i64) : []f32 =
  tabulate 2000 (\row -> f32.sum (tabulate (longest >> i64.min (3 * row) 63) (\j -> f32.sqrt (f32.i64 (row + j)))))
