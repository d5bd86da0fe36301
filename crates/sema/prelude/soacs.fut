-- | The parallel combinators.
--
-- Where one takes an operator `op` and an element `ne`, the operator must be associative and the
-- element neutral for it. Otherwise the result depends on the back end.

-- | `f` applied to each element.
def map 'a [n] 'x (f: a -> x) (as: [n]a) : *[n]x = intrinsics.map f as

-- | Another name for `map`.
def map1 'a [n] 'x (f: a -> x) (as: [n]a) : *[n]x = intrinsics.map f as

-- | `f` applied to the elements at each position of two arrays.
def map2 'a 'b [n] 'x (f: a -> b -> x) (as: [n]a) (bs: [n]b) : *[n]x =
  intrinsics.map (\(a, b) -> f a b) (intrinsics.zip2 as bs)

-- | As `map2`, for three arrays.
def map3 'a 'b 'c [n] 'x (f: a -> b -> c -> x) (as: [n]a) (bs: [n]b) (cs: [n]c) : *[n]x =
  intrinsics.map (\(a, b, c) -> f a b c) (intrinsics.zip3 as bs cs)

-- | As `map2`, for four arrays.
def map4 'a 'b 'c 'd [n] 'x (f: a -> b -> c -> d -> x)
         (as: [n]a) (bs: [n]b) (cs: [n]c) (ds: [n]d) : *[n]x =
  intrinsics.map (\(a, b, c, d) -> f a b c d) (intrinsics.zip4 as bs cs ds)

-- | As `map2`, for five arrays.
def map5 'a 'b 'c 'd 'e [n] 'x (f: a -> b -> c -> d -> e -> x)
         (as: [n]a) (bs: [n]b) (cs: [n]c) (ds: [n]d) (es: [n]e) : *[n]x =
  intrinsics.map (\(a, b, c, d, e) -> f a b c d e) (intrinsics.zip5 as bs cs ds es)

-- | All the elements combined by `op`, in order.
def reduce [n] 'a (op: a -> a -> a) (ne: a) (as: [n]a) : a = intrinsics.reduce op ne as

-- | As `reduce`, in any order: `op` must also commute.
def reduce_comm [n] 'a (op: a -> a -> a) (ne: a) (as: [n]a) : a = intrinsics.reduce_comm op ne as

-- | Whether `f` holds of every element.
def all [n] 'a (f: a -> bool) (as: [n]a) : bool = reduce_comm intrinsics.bool.and true (map f as)

-- | Whether `f` holds of some element.
def any [n] 'a (f: a -> bool) (as: [n]a) : bool = reduce_comm intrinsics.bool.or false (map f as)

-- | At each position, the reduction of the elements up to and including it.
def scan [n] 'a (op: a -> a -> a) (ne: a) (as: [n]a) : *[n]a = intrinsics.scan op ne as

-- | At each position, the reduction of the elements before it.
def exscan [n] 'a (op: a -> a -> a) (ne: a) (as: [n]a) : *[n]a =
  scan op ne (map (\i -> if i == 0 then ne else #[unsafe] as[i - 1]) (intrinsics.iota n))

-- | Combines each of `as` into `dest`, at the index that `is` gives it. `f` must commute, and an
-- index that is out of bounds is skipped.
def reduce_by_index 'a [k] [n] (dest: *[k]a) (f: a -> a -> a) (ne: a)
                    (is: [n]i64) (as: [n]a) : *[k]a =
  intrinsics.hist dest f ne is as

-- | As `reduce_by_index`, into two dimensions.
def reduce_by_index_2d 'a [k] [n] [m] (dest: *[k][m]a) (f: a -> a -> a) (ne: a)
                       (is: [n](i64, i64)) (as: [n]a) : *[k][m]a =
  intrinsics.hist_2d dest f ne is as

-- | As `reduce_by_index`, into three dimensions.
def reduce_by_index_3d 'a [k] [n] [m] [l] (dest: *[k][m][l]a) (f: a -> a -> a) (ne: a)
                       (is: [n](i64, i64, i64)) (as: [n]a) : *[k][m][l]a =
  intrinsics.hist_3d dest f ne is as

-- | As `reduce_by_index`, into `k` bins that start at `ne`.
def hist 'a [n] (op: a -> a -> a) (ne: a) (k: i64) (is: [n]i64) (as: [n]a) : *[k]a =
  intrinsics.hist (intrinsics.replicate k ne) op ne is as

-- | Writes each of `vs` into `dest`, at the index that `is` gives it. An index that is out of
-- bounds is skipped, and values with the same index must be equal.
def scatter 't [k] [n] (dest: *[k]t) (is: [n]i64) (vs: [n]t) : *[k]t =
  intrinsics.scatter dest is vs

-- | As `scatter`, into two dimensions.
def scatter_2d 't [k] [n] [l] (dest: *[k][n]t) (is: [l](i64, i64)) (vs: [l]t) : *[k][n]t =
  intrinsics.scatter_2d dest is vs

-- | As `scatter`, into three dimensions.
def scatter_3d 't [k] [n] [o] [l] (dest: *[k][n][o]t)
               (is: [l](i64, i64, i64)) (vs: [l]t) : *[k][n][o]t =
  intrinsics.scatter_3d dest is vs

-- | As `scatter`, into `k` copies of `x`.
def spread 't [n] (k: i64) (x: t) (is: [n]i64) (vs: [n]t) : *[k]t =
  intrinsics.scatter (intrinsics.replicate k x) is vs

-- The last of some running sums.
local def total [n] (sums: [n]i64) : i64 = if n == 0 then 0 else #[unsafe] sums[n - 1]

-- | The elements of which `p` holds, in order.
def filter [n] 'a (p: a -> bool) (as: [n]a) : *[]a =
  let room = #[scratch] intrinsics.copy as
  let keeps = map p as
  let counts = scan (+) 0 (map intrinsics.i64.bool keeps)
  let kept = scatter room (map2 (\keep count -> if keep then count - 1 else -1) keeps counts) as
  let (length, _) = (total counts, ())
  in #[unsafe] kept[:length]

-- | The elements of which `p` holds, and the others, each in order.
def partition [n] 'a (p: a -> bool) (as: [n]a) : ?[k].([k]a, [n - k]a) =
  let room = #[scratch] intrinsics.copy as
  let firsts = map p as
  let counts = scan (+) 0 (map intrinsics.i64.bool firsts)
  let (k, _) = (total counts, ())
  let place first count i = if first then count - 1 else k + i - count
  let sorted = scatter room (map3 place firsts counts (intrinsics.iota n)) as
  in #[unsafe] (sorted[:k], sorted[k:])

-- | The elements of which `p1` holds, those others of which `p2` holds, and the rest.
def partition2 [n] 'a (p1: a -> bool) (p2: a -> bool) (as: [n]a)
               : ?[k][l].([k]a, [l]a, [n - k - l]a) =
  let room = #[scratch] intrinsics.copy as
  let classes = map (\a -> if p1 a then 0u8 else if p2 a then 1 else 2) as
  let tally class = (intrinsics.i64.bool (class == 0), intrinsics.i64.bool (class == 1))
  let add (a, b) (c, d) = (a + c, b + d)
  let counts = scan add (0, 0) (map tally classes)
  let (k, l) = (total (map (.0) counts), total (map (.1) counts))
  let place class (firsts, seconds) i =
    if class == 0 then firsts - 1
    else if class == 1 then k + seconds - 1
    else k + l + i - firsts - seconds
  let sorted = scatter room (map3 place classes counts (intrinsics.iota n)) as
  in #[unsafe] (sorted[:k], sorted[k:][:l], sorted[k:][l:])

-- | Joins the arrays that `f` gives, which may differ in length. The results are the length of
-- each array, whether each joined element starts an array, where each array starts, the joined
-- elements, and the second result of each call.
def flatmap [n] 'a 'b 'c (f: a -> ?[k].([k]b, c)) (as: [n]a)
            : ?[m].([n]i64, [m]bool, [n]i64, [m]b, [n]c) =
  let [m] (lengths, joined: [m]b, others) = intrinsics.flatmap f as
  let offsets = map2 (-) (scan (+) 0 lengths) lengths
  let starts = map2 (\offset length -> if length > 0 then offset else -1) offsets lengths
  in (lengths, spread m false starts (intrinsics.replicate n true), offsets, joined, others)

-- | As `flatmap`, for a function that gives only an array.
def flatmap' [n] 'a 'b (f: a -> ?[k].[k]b) (as: [n]a) : ?[m].([n]i64, [m]bool, [n]i64, [m]b) =
  let (lengths, flags, offsets, joined, _) = flatmap (\a -> (f a, ())) as
  in (lengths, flags, offsets, joined)
