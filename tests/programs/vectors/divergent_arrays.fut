-- Lanes that leave a loop or skip a branch keep their own arrays.
-- ==
-- input { 0i64 3i64 } output { [0i64, 0i64, 0i64, 0i64] }
-- input { 5i64 0i64 } output { [0i64, 0i64, 0i64, 0i64] }
-- input { 33i64 7i64 } output { [7993282i64, 5553332i64, 30991i64, -24886i64] }
-- input { 200i64 19i64 } output { [1895476286i64, 1734107655i64, 9040483i64, 6215564i64] }

def noise (i: i64) : i64 = (((i + 1) * 2654435761) >> 7) % 1009
def digest [n] (xs: [n]i64) : i64 = i64.sum (map2 (\i x -> (i + 1) * x) (iota n) xs)

def main (n: i64) (m: i64) =
  let row i = tabulate m (\j -> noise (i * m + j))
  let smoothed i =
    let (xs, _) =
      loop (xs, left) = (row i, noise i % 5) while left > 0 do
        (tabulate m (\j -> (xs[j] + xs[(j + 1) % m]) % 1000), left - 1)
    in digest xs
  let marked i =
    digest (loop xs = row i for j < i64.min m (noise i % 9) do
              if xs[j] % 2 == 0 then xs with [noise (i + j) % m] = j else xs)
  let counted i = digest (hist (+) 0 6 (map (% 8) (row i)) (iota m))
  let traded i =
    let (a, b) =
      loop (a, b) = (row i, row (i + 1)) for j < m do (b with [j] = a[m - 1 - j] + 1, a)
    in digest a - digest b
  in [digest (tabulate n smoothed), digest (tabulate n marked), digest (tabulate n counted), digest (tabulate n traded)]
