-- | Stable sorting, by any total order `<=`.
--
-- An element that is not `<=` itself, as a NaN is not, goes after all others.

-- Runs of this length are sorted by counting, and the rest by merging.
local def shortest_run : i64 = 16

-- How many elements one thread merges, after it has searched for their start.
local def longest_piece : i64 = 64

local def sort_runs [n] 't (precedes: t -> t -> bool) (xs: [n]t) : *[n]t =
  let place i x =
    let start = i & -shortest_run
    in loop place = start for offset < shortest_run do
         let j = start + offset
         let y = #[unsafe] xs[i64.min j (n - 1)]
         in place + i64.bool (j < n && if j < i then precedes y x else !(precedes x y))
  in scatter (copy xs) (map2 place (iota n) xs) xs

-- Merges each pair of sorted runs of length `run`.
local def merge_runs [n] 't (precedes: t -> t -> bool) (run: i64) (xs: [n]t) : *[n]t =
  let piece = i64.min (2 * run) longest_piece
  let at i = #[unsafe] xs[i64.min i (n - 1)]
  let merge_from first =
    let left = first & -(2 * run)
    let right = i64.min (left + run) n
    let end = i64.min (right + run) n
    -- The pair's elements before `first` end at some `i` on the left, and at `across i` on the right.
    let across i = right + first - i
    let (i, _) =
      loop (low, high) = (i64.max left (across end), i64.min first right) while low < high do
        let middle = (low + high) >> 1
        in if precedes (at middle) (at (across middle - 1)) then (middle + 1, high) else (low, middle)
    let (merged, _, _) =
      loop (merged, i, j) = (#[scratch] replicate piece (at first), i, across i) for k < piece do
        let (x, y) = (at i, at j)
        let takes_left = j >= end || (i < right && precedes x y)
        in ( #[unsafe] (merged with [k] = if takes_left then x else y)
           , i + i64.bool takes_left
           , j + i64.bool (!takes_left)
           )
    in merged
  in take n (flatten (tabulate ((n + piece - 1) / piece) (\p -> merge_from (p * piece))))

-- | The elements in ascending order. Equal ones keep their order.
def sort [n] 't (le: t -> t -> bool) (xs: [n]t) : *[n]t =
  let precedes x y = le x y || !(le y y)
  let (sorted, _) =
    loop (xs, run) = (sort_runs precedes xs, shortest_run) while run < n do
      (merge_runs precedes run xs, 2 * run)
  in sorted

-- | The indices that put `xs` in ascending order.
def argsort [n] 't (le: t -> t -> bool) (xs: [n]t) : *[n]i64 =
  map (.1) (sort (\(x, _) (y, _) -> le x y) (zip xs (iota n)))

-- | The elements in ascending order of their keys. Each key is computed once.
def sort_by_key [n] 't 'k (key: t -> k) (le: k -> k -> bool) (xs: [n]t) : *[n]t =
  map (\i -> #[unsafe] xs[i]) (argsort le (map key xs))
