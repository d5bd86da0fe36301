-- Conway's Game of Life on a torus, from the five cells of the R-pentomino.
--
--   kenaz run examples/life.fut 400 1000 -o life.png
--
-- ==
-- entry: population
-- input { 16i64 0 } output { 5 }
-- input { 16i64 5 } output { 9 }

def step [n] (world: [n][n]bool) : [n][n]bool =
  let wrap i = if i < 0 then n - 1 else if i == n then 0 else i
  let alive i j = i8.bool world[wrap i, wrap j]
  let three_across i j = alive i (j - 1) + alive i j + alive i (j + 1)
  in tabulate_2d n n (\i j ->
       let block = three_across (i - 1) j + three_across i j + three_across (i + 1) j
       in block == 3 || (block == 4 && world[i, j]))

def evolve (n: i64) (generations: i32) : [n][n]bool =
  let cells = map (\(i, j) -> (n / 2 + i, n / 2 + j)) [(-1, 0), (-1, 1), (0, -1), (0, 0), (1, 0)]
  let start = scatter_2d (replicate n (replicate n false)) cells (replicate 5 true)
  in iterate generations step start

def main (n: i64) (generations: i32) : [n][n]bool = evolve n generations

entry population (n: i64) (generations: i32) : i32 =
  i32.sum (map i32.bool (flatten (evolve n generations)))
