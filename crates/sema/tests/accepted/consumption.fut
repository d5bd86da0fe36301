-- Updates that no alias can observe.

def set (xs: *[]i32) (i: i64) : *[]i32 = xs with [i] = xs[i] + 1
def fresh (n: i64) = replicate n 0i32
def inferred_unique : [2]i32 = fresh 2 with [0] = 1
def local_unique : [1]i32 = let make x = [x] in make 1 with [0] = 2
def one_branch (c: bool) (xs: *[]i32) : *[]i32 = if c then set xs 0 else xs
def one_field (r: *{a: []i32, b: []i32}) = (r.a with [0] = 1, r.b)
def scalar_read (xs: *[]i32) = let x = xs[0] in xs with [1] = x
def copied (xs: []i32) = (copy xs with [0] = 1, xs)
def in_loop [n] (xs: *[n]i32) : *[n]i32 = loop xs for i < n do xs with [i] = 0
def in_map (xss: [][]i32) = map (\xs -> set (copy xs) 0) xss

def double_buffer [n] (xs: *[n]i32) (ys: *[n]i32) =
  loop (xs, ys) for i < n do (ys with [i] = xs[i], xs)

def only_read (xs: []i32) = loop (ys: *[]i32) = xs while length ys > 1 do filter (> 0) ys[1:]
