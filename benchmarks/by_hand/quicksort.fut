import "segments"

-- Each element knows the bounds of its segment. A round splits every segment in three.
def split [n] (xs: [n]i32, froms: [n]i64, tos: [n]i64) =
  let sides = map3 (\x from to -> let pivot = xs[(from + to) / 2] in (x < pivot, x > pivot)) xs froms tos
  let add (a, b) (c, d) = (a + c, b + d)
  let tallies = map (\(low, high) -> (i64.bool low, i64.bool high)) sides
  let counts = segmented_scan add (0, 0) (map2 (==) froms (iota n)) tallies
  let move i =
    let (from, to, (low, high), (lows, highs)) = (froms[i], tos[i], sides[i], counts[i])
    let (ties_from, ties_to) = (from + counts[to - 1].0, to - counts[to - 1].1)
    let tie = ties_from + i - from - lows - highs
    in if low then (from + lows - 1, (xs[i], from, ties_from))
       else if high then (ties_to + highs - 1, (xs[i], ties_to, to))
       else (tie, (xs[i], tie, tie + 1))
  let (places, moved) = unzip (tabulate n move)
  in unzip3 (scatter (#[scratch] copy moved) places moved)

def main [n] (xs: [n]i32) : [n]i32 =
  let (xs, _, _) =
    loop (xs, froms, tos) = (xs, replicate n 0, replicate n n)
    while or (map2 (\from to -> to - from > 1) froms tos) do split (xs, froms, tos)
  in xs
