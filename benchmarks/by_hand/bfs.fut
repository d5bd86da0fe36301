def neighbours [n] (starts: []i64) (targets: []i32) (frontier: [n]i64) : []i32 =
  let degrees = map (\v -> starts[v + 1] - starts[v]) frontier
  let ends = scan (+) 0 degrees
  let firsts = map2 (\end degree -> if degree > 0 then end - degree else -1) ends degrees
  let owners = scan i64.max 0 (spread (last ends) 0 firsts (iota n))
  in map2 (\owner i -> targets[starts[frontier[owner] + 1] - (ends[owner] - i)]) owners (indices owners)

def main (starts: []i64) (targets: []i32) : []i32 =
  let distances = tabulate (length starts - 1) (\v -> if v == 0 then 0 else -1)
  let (distances, _, _) =
    loop (distances, frontier, level) = (distances, [0], 1) while !(null frontier) do
      let reached = neighbours starts targets frontier
      let unseen = map (\v -> if distances[v] < 0 then i64.i32 v else -1) reached
      let distances = scatter distances unseen (map (const level) reached)
      in (distances, filter (\v -> distances[v] == level) (indices distances), level + 1)
  in distances
