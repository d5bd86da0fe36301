-- Each vertex's distance from vertex 0, or -1, by breadth-first search. The edges of vertex v lead to
-- the targets from starts[v] up to starts[v + 1].
--
--   kenaz run examples/bfs.fut '[0, 2, 3, 4, 4, 5]' '[1, 2, 3, 3, 0]'
--
-- ==
-- input { [0i64, 2, 3, 4, 4, 5] [1, 2, 3, 3, 0] } output { [0, 1, 1, 2, -1] }
-- input { [0i64, 0] empty([0]i32) } output { [0] }

def main (starts: []i64) (targets: []i32) : []i32 =
  let distances = tabulate (length starts - 1) (\v -> if v == 0 then 0 else -1)
  let (distances, _, _) =
    loop (distances, frontier, level) = (distances, [0], 1) while !(null frontier) do
      let (_, _, _, reached) = flatmap' (\v -> targets[starts[v]:starts[v + 1]]) frontier
      let unseen = map (\v -> if distances[v] < 0 then i64.i32 v else -1) reached
      let distances = scatter distances unseen (map (const level) reached)
      in (distances, filter (\v -> distances[v] == level) (indices distances), level + 1)
  in distances
