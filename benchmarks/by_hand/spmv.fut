import "segments"

def main [entries] (starts: []i64) (columns: [entries]i32) (values: [entries]f32) (x: []f32) =
  let heads = spread entries false starts (map (const true) starts)
  let sums = segmented_scan (+) 0 heads (map2 (\column value -> value * x[column]) columns values)
  in tabulate (length starts - 1) (\i -> if starts[i] == starts[i + 1] then 0 else sums[starts[i + 1] - 1])
