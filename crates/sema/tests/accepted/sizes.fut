-- Size expressions, existential sizes, and sizes that branches and loops change.

def product [n] [m] (xss: [n][m]i32) : [n * m + n]i32 = flatten xss ++ map head xss
def factors (n: i64) (m: i64) : [n][m]i64 = unflatten (iota (n * m))
def through_let (n: i64) : [n + 1]i64 = let m = n + 1 in iota m
def piped (xs: []i32) : i64 = xs |> filter (> 0) |> (\ys -> zip ys ys) |> length
def named (xs: []i32) : i64 = let [k] (ys: [k]i32) = filter (> 0) xs in length (zip ys (iota k))
def halves [n] (xs: [n]i32) (i: i64) = let k = i64.sum (map (\x -> x) [i]) in (xs[:k], xs[k:])
def related : (i64 -> ?[k].([k]i32, [3 - k]i32)) = halves [1, 2, 3]

def joined (c: bool) =
  let (xs, ys) = if c then ([1i32], [2i32]) else ([1, 2], [3, 4])
  in zip xs ys

def swapped [n] (xs: [n]i32) (ys: [n]i32) : ([n]i32, [n]i32) = loop (xs, ys) for _ < 3 do (ys, xs)
def growing xs = loop xs for _ < 3 do xs ++ xs ++ [1i32]
def any_length = let same x = x in (same [1i32], same [1, 2])
def payloads c n m : #some ([]i64) | #none = if c then #some (iota n) else #some (iota m)
def no_rows (n: i64) : [0][n]f32 = []
def coerced [n] (xs: [n]i32) (m: i64) : [m]i32 = xs :> [m]i32

def evens = filter (\x -> x % 2 == 0) (iota 9)
def constant_size = zip evens evens

type~ ragged = ?[n].{keys: [n]i32, values: [n]f32}

def pairs (r: ragged) = zip r.keys r.values
def dependent (f: (n: i64) -> [n]i64) : [3]i64 = f 3
def uses_dependent = dependent (\k -> reverse (iota k))

def transposing (n: i64) (m: i64) : [n][m]i32 =
  if n <= m then rep (rep 0) else transpose (transposing m n)

def total [n] (xs: [n]i32) = if n == 0 then 0 else xs[0] + total xs[1:]
