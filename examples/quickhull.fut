-- The corners of the convex hull of at least two different points, clockwise from the leftmost.
--
--   kenaz run examples/quickhull.fut '[0, 2, 1, 2, 0, 1]' '[0, 0, 1, 2, 2, 3]'
--
-- ==
-- input { [0f64, 2, 1, 2, 0, 1] [0f64, 0, 1, 2, 2, 3] } output { [0f64, 0, 1, 2, 2] [0f64, 2, 3, 2, 0] }
-- input { [0f64, 1, 2] [0f64, 1, 2] } output { [0f64, 2] [0f64, 2] }

type point = (f64, f64)

def precedes (p: point) (q: point) = p.0 < q.0 || p.0 == q.0 && p.1 < q.1

-- Positive if p is left of the line from a to b, and the more so the farther it is.
def height (a: point) (b: point) (p: point) = (b.0 - a.0) * (p.1 - a.1) - (b.1 - a.1) * (p.0 - a.0)

-- The corners from a up to, but without, b.
def chain [n] (a: point) (b: point) (points: [n]point) : []point =
  let outside = filter (\p -> p != a && p != b && height a b p > 0) points
  in if null outside then [a] else
     let higher (h, p) (k, q) = if h > k || h == k && precedes p q then (h, p) else (k, q)
     let (_, peak) = reduce_comm higher (0, a) (map (\p -> (height a b p, p)) outside)
     let (_, _, _, corners) = flatmap' (\(from, to) -> chain from to outside) [(a, peak), (peak, b)]
     in corners

def main [n] (xs: [n]f64) (ys: [n]f64) : ([]f64, []f64) =
  let points = zip xs ys
  let first = reduce_comm (\p q -> if precedes p q then p else q) (f64.inf, 0) points
  let last = reduce_comm (\p q -> if precedes p q then q else p) (-f64.inf, 0) points
  let (_, _, _, corners) = flatmap' (\(from, to) -> chain from to points) [(first, last), (last, first)]
  in unzip corners
