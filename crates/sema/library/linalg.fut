-- | Products of vectors and matrices, and linear systems.

import "extrema"

-- | For elements of the type `R.t`: `module la = linalg f64`.
module linalg (R: real) = {
  def dot [n] (xs: [n]R.t) (ys: [n]R.t) : R.t = R.sum (map2 (R.*) xs ys)

  def matvec [n] [m] (a: [n][m]R.t) (xs: [m]R.t) : *[n]R.t = map (dot xs) a

  def matmul [n] [k] [m] (a: [n][k]R.t) (b: [k][m]R.t) : *[n][m]R.t =
    map (\row -> map (dot row) (transpose b)) a

  def identity (n: i64) : *[n][n]R.t = tabulate_2d n n (\i j -> R.bool (i == j))

  local def subtract [m] (factor: R.t) (pivots: [m]R.t) (row: [m]R.t) : [m]R.t =
    map2 (\x pivot -> R.(x - factor * pivot)) row pivots

  -- Gaussian elimination with partial pivoting. Only what lies above the diagonal is kept right.
  local def eliminate [n] [m] (rows: *[n][m]R.t) : *[n][m]R.t =
    loop rows for k < n do
      let best = k + argmax (R.<=) (map R.abs rows[k:, k])
      let is_regular = R.(rows[best, k] != i32 0)
      let pivot = assert is_regular rows[best, k]
      let next = k + 1
      let pivots = map (R./ pivot) rows[best, next:m]
      let rows[best] = copy rows[k]
      let rows[k, next:m] = pivots
      let factors = copy rows[next:n, k]
      let rest = map2 (\factor -> subtract factor pivots) factors rows[next:n, next:m]
      in rows with [next:n, next:m] = rest

  -- | The `x` for which `matmul a x` is `b`. It fails if a pivot is zero, as for a singular `a`.
  def solve_many [n] [m] (a: [n][n]R.t) (b: [n][m]R.t) : *[n][m]R.t =
    let rows = eliminate (map2 (++) a b)
    in loop x = copy (rows[:, n:] :> [n][m]R.t) for done < n do
         let k = n - 1 - done
         let known = copy x[k]
         in x with [:k] = map2 (\factor -> subtract factor known) rows[:k, k] x[:k]

  -- | The `x` for which `matvec a x` is `b`. It fails as `solve_many` does.
  def solve [n] (a: [n][n]R.t) (b: [n]R.t) : *[n]R.t = (solve_many a (map (\y -> [y]) b))[:, 0]
}
