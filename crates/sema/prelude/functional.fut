-- | Ways to combine functions.

-- | `x |> f` is `f x`, for pipelines that read from left to right.
def (|>) '^a '^b (x: a) (f: a -> b) : b = f x

-- | `f <| x` is `f x`, with fewer parentheses.
def (<|) '^a '^b (f: a -> b) (x: a) : b = f x

-- | First `f`, then `g`.
def (>->) '^a '^b '^c (f: a -> b) (g: b -> c) (x: a) : c = g (f x)

-- | `g` after `f`.
def (<-<) '^a '^b '^c (g: b -> c) (f: a -> b) (x: a) : c = g (f x)

-- | `f` with its two parameters exchanged.
def flip '^a '^b '^c (f: a -> b -> c) (y: b) (x: a) : c = f x y

-- | A function of a pair, as a function of two parameters.
def curry '^a '^b '^c (f: (a, b) -> c) (x: a) (y: b) : c = f (x, y)

-- | A function of two parameters, as a function of a pair.
def uncurry '^a '^b '^c (f: a -> b -> c) (x: a, y: b) : c = f x y

-- | The first argument, whatever the second is.
def const '^a '^b (x: a) (_: b) : a = x

-- | The argument itself.
def id '^a (x: a) : a = x

-- | `f` applied `n` times.
def iterate 'a (n: i32) (f: a -> a) (x: a) : a =
  loop current = x for _ < n do f current

-- | `f` applied for as long as `p` holds.
def iterate_while 'a (p: a -> bool) (f: a -> a) (x: a) : a =
  loop current = x while p current do f current

-- | `f` applied until `p` holds.
def iterate_until 'a (p: a -> bool) (f: a -> a) (x: a) : a =
  loop current = x while !(p current) do f current
