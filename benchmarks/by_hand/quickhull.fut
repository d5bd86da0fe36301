type point = (f64, f64)

def precedes (p: point) (q: point) = p.0 < q.0 || p.0 == q.0 && p.1 < q.1

def height (a: point) (b: point) (p: point) = (b.0 - a.0) * (p.1 - a.1) - (b.1 - a.1) * (p.0 - a.0)

def is_outside (a: point) (b: point) (p: point) = p != a && p != b && height a b p > 0

-- Each point is outside one edge of the hull so far. A round gives each such edge a new corner.
def grow [m] [n] (corners: [m]point, points: [n](i64, point)) : ([]point, [](i64, point)) =
  let after edge = corners[(edge + 1) % m]
  let higher (h, p) (k, q) = if h > k || h == k && precedes p q then (h, p) else (k, q)
  let heights = map (\(edge, p) -> (height corners[edge] (after edge) p, p)) points
  let peaks = hist higher (0, (0, 0)) m (map (.0) points) heights
  let ends = scan (+) 0 (map (\(h, _) -> 1 + i64.bool (h > 0)) peaks)
  let grown = scatter (replicate (last ends) (0, 0)) (map (\end -> end - 1) ends) (map (.1) peaks)
  let grown = scatter grown (map2 (\end (h, _) -> end - 1 - i64.bool (h > 0)) ends peaks) corners
  let assign (edge, p) =
    let peak = peaks[edge].1
    in if is_outside corners[edge] peak p then (ends[edge] - 2, p)
       else if is_outside peak (after edge) p then (ends[edge] - 1, p)
       else (-1, p)
  in (grown, filter (\(edge, _) -> edge >= 0) (map assign points))

def main [n] (xs: [n]f64) (ys: [n]f64) : ([]f64, []f64) =
  let points = zip xs ys
  let first = reduce_comm (\p q -> if precedes p q then p else q) (f64.inf, 0) points
  let last = reduce_comm (\p q -> if precedes p q then q else p) (-f64.inf, 0) points
  let assign p = (if is_outside first last p then 0 else if is_outside last first p then 1 else -1, p)
  let (corners, _) =
    loop (corners, points) = ([first, last], filter (\(edge, _) -> edge >= 0) (map assign points))
    while !(null points) do grow (corners, points)
  in unzip corners
