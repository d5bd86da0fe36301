-- Tiled products and transpositions, with ragged edges on every side.
-- ==
-- input { 2i64 3i64 0i64 4i64 } output { true true }
-- input { 1i64 3i64 5i64 4i64 } output { true true }
-- compiled input { 3i64 131i64 37i64 90i64 } output { true true }
-- compiled input { 1i64 500i64 16i64 67i64 } output { true true }

def left (h: i64) (i: i64) (k: i64) = i32.i64 (h + 3 * i - k * k)
def right (h: i64) (k: i64) (j: i64) = i32.i64 (h * j + 7 * k)

def main (batch: i64) (n: i64) (depth: i64) (m: i64) : (bool, bool) =
  let lefts = opaque (tabulate_3d batch n depth left)
  let rights = opaque (tabulate_3d batch depth m right)
  let product a b = map (\row -> map (\column -> 1 + i32.sum (map2 (*) row column)) (transpose b)) a
  let products = opaque (map2 product lefts rights)
  let turned = opaque (copy (map transpose products))
  let wanted h i j = loop total = 1 for k < depth do total + left h i k * right h k j
  let everywhere test = and (flatten_3d (tabulate_3d batch n m test))
  in ( everywhere (\h i j -> products[h, i, j] == wanted h i j)
     , everywhere (\h i j -> turned[h, j, i] == wanted h i j)
     )
