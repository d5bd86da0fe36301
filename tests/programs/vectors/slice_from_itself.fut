-- A map that replaces a slice sees the old elements, wherever it reads them.
-- ==
-- input { 2i64 } output { [2044221i64, 4555i64, 4248i64, 5330i64] }
-- input { 5i64 } output { [134684799i64, 160715i64, 162390i64, 163512i64] }
-- input { 40i64 } output { [633077787266i64, 644760862i64, 647654715i64, 644440392i64] }
-- input { 300i64 }
-- output { [2033925357973087i64, 2049405567336i64, 2049306354875i64, 2041234888624i64] }

def noise (i: i64) : i64 = (((i + 1) * 2654435761) >> 7) % 1009
def digest [n] (xs: [n]i64) : i64 = i64.sum (map2 (\i x -> (i + 1) * x) (iota n) xs)

def main (n: i64) =
  let fresh (seed: i64) = tabulate_2d n n (\i j -> noise (seed + i * n + j))
  let k = n - 1
  let own =
    loop a = fresh 0 for _trip < 2 do
      a with [1:, 1:] = tabulate_2d k k (\i j -> a[i + 1, j + 1] + a[0, j + 1] * a[i + 1, 0])
  let shifted = loop a = fresh 1 for _trip < 2 do a with [1:, 1:] = tabulate_2d k k (\i j -> a[i, j] + 1)
  let mirrored =
    loop a = fresh 2 for _trip < 2 do a with [1:, 1:] = tabulate_2d k k (\i j -> a[j + 1, i + 1] + 1)
  let (viewed, _) =
    loop (a, seen) = (fresh 3, 0) for _trip < 2 do
      let new = tabulate k (\j -> a[0, j + 1] + seen)
      let seen = a[0, 1]
      in (a with [0, 1:] = new, seen)
  in map (flatten >-> digest) [own, shifted, mirrored, viewed]
