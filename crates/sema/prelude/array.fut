-- | Making arrays, and taking them apart.

import "soacs"
open import "zip"

-- | The number of rows.
def length [n] 't (_: [n]t) : i64 = n

-- | Whether there are no rows.
def null [n] 't (_: [n]t) : bool = n == 0

-- | The first row.
def head [n] 't (xs: [n]t) : t = xs[0]

-- | The last row.
def last [n] 't (xs: [n]t) : t = xs[n - 1]

-- | All rows but the first.
def tail [n] 't (xs: [n]t) : [n - 1]t = xs[1:]

-- | All rows but the last.
def init [n] 't (xs: [n]t) : [n - 1]t = xs[:n - 1]

-- | The first `i` rows.
def take [n] 't (i: i64) (xs: [n]t) : [i]t = xs[:i]

-- | All but the first `i` rows.
def drop [n] 't (i: i64) (xs: [n]t) : [n - i]t = xs[i:]

-- | The array itself, which must have `n` rows.
def sized [m] 't (n: i64) (xs: [m]t) : [n]t = xs :> [n]t

-- | The two parts that the array's size names.
def split [n] [m] 't (xs: [n + m]t) : ([n]t, [m]t) = (xs[:n], xs[n:] :> [m]t)

-- | The rows from last to first.
def reverse [n] 't (xs: [n]t) : [n]t = xs[::-1]

-- | The rows of `xs`, then those of `ys`.
def (++) [n] [m] 't (xs: [n]t) (ys: [m]t) : *[n + m]t = intrinsics.concat xs ys

-- | Another name for `++`.
def concat [n] [m] 't (xs: [n]t) (ys: [m]t) : *[n + m]t = intrinsics.concat xs ys

-- | The numbers from 0 to below `n`.
def iota (n: i64) : *[n]i64 = intrinsics.iota n

-- | The valid indices of an array.
def indices [n] 't (_: [n]t) : *[n]i64 = intrinsics.iota n

-- | Moves each row `r` places towards the start, and those that fall off to the end.
def rotate [n] 't (r: i64) (xs: [n]t) : *[n]t =
  let shift = if n == 0 then 0 else #[unsafe] r % n
  in map (\i -> #[unsafe] xs[if i + shift < n then i + shift else i + shift - n]) (iota n)

-- | `n` copies of `x`.
def replicate 't (n: i64) (x: t) : *[n]t = intrinsics.replicate n x

-- | As many copies of `x` as the context calls for.
def rep 't [n] (x: t) : *[n]t = intrinsics.replicate n x

-- | An equal value that shares no storage with the argument.
def copy 't (x: t) : *t = intrinsics.copy x

-- | As `copy`, and the result is stored in row-major order, whatever the optimiser prefers.
def manifest 't (x: t) : *t = intrinsics.manifest x

-- | Merges the two outermost dimensions.
def flatten [n] [m] 't (xs: [n][m]t) : [n * m]t = intrinsics.flatten xs

-- | Merges the three outermost dimensions.
def flatten_3d [n] [m] [l] 't (xs: [n][m][l]t) : [n * m * l]t = flatten (flatten xs)

-- | Merges the four outermost dimensions.
def flatten_4d [n] [m] [l] [k] 't (xs: [n][m][l][k]t) : [n * m * l * k]t = flatten (flatten_3d xs)

-- | Splits the outermost dimension into the two factors that its size names.
def unflatten 't [n] [m] (xs: [n * m]t) : [n][m]t = intrinsics.unflatten n m xs

-- | As `unflatten`, into three.
def unflatten_3d 't [n] [m] [l] (xs: [n * m * l]t) : [n][m][l]t = unflatten (unflatten xs)

-- | As `unflatten`, into four.
def unflatten_4d 't [n] [m] [l] [k] (xs: [n * m * l * k]t) : [n][m][l][k]t =
  unflatten_3d (unflatten xs)

-- | Exchanges the two outermost dimensions.
def transpose [n] [m] 't (xs: [n][m]t) : [m][n]t = intrinsics.transpose xs

-- | Whether every element is true.
def and [n] (xs: [n]bool) : bool = reduce_comm intrinsics.bool.and true xs

-- | Whether some element is true.
def or [n] (xs: [n]bool) : bool = reduce_comm intrinsics.bool.or false xs

-- | Folds sequentially, from the first element to the last.
def foldl [n] 'a 'b (f: a -> b -> a) (start: a) (bs: [n]b) : a =
  loop result = start for b in bs do f result b

-- | Folds sequentially, from the last element to the first.
def foldr [n] 'a 'b (f: b -> a -> a) (start: a) (bs: [n]b) : a =
  loop result = start for b in reverse bs do f b result

-- | The array whose element at `i` is `f i`.
def tabulate 'a (n: i64) (f: i64 -> a) : *[n]a = map f (iota n)

-- | The array whose element at `i, j` is `f i j`.
def tabulate_2d 'a (n: i64) (m: i64) (f: i64 -> i64 -> a) : *[n][m]a =
  let columns = iota m
  in map (\i -> map (\j -> f i j) columns) (iota n)

-- | The array whose element at `i, j, k` is `f i j k`.
def tabulate_3d 'a (n: i64) (m: i64) (o: i64) (f: i64 -> i64 -> i64 -> a) : *[n][m][o]a =
  let (rows, columns) = (iota m, iota o)
  in map (\i -> map (\j -> map (\k -> f i j k) columns) rows) (iota n)
