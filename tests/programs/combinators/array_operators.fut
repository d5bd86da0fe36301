-- The operators of reductions, scans and histograms may take arrays.
-- ==
-- input { [[1, 2], [3, 4], [5, 6]] } output { [9, 12] [[1, 2], [4, 6], [9, 12]] [[0, 0], [6, 8]] }
-- input { empty([0][2]i32) } output { [0, 0] empty([0][2]i32) [[0, 0], [0, 0]] }

def main [n] [m] (rows: [n][m]i32) =
  let zeros = replicate m 0
  let bins = tabulate n (\i -> if i == 1 then 2 else 1)
  in (reduce (map2 (+)) zeros rows, scan (map2 (+)) zeros rows, hist (map2 (+)) zeros 2 bins rows)
