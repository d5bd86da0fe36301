-- The reverse of a recursion looks up what its calls returned, whatever their types.
-- ==
-- entry: chain
-- input { 0i64 } output { 0.0 }
-- input { 3i64 } output { 0.75 }
-- input { 40i64 } output { 1.0 }

-- ==
-- entry: tree
-- input { 6 0.75 } output { true }

-- ==
-- entry: growing
-- input { 3 [0.5f32, 1] } output { true }

-- ==
-- entry: rows
-- input { [0, 1, 4] 0.5 } output { true }

def decay (xs: []f64) (i: i64) : f64 =
  if i == length xs then 0 else let rest = decay xs (i + 1) in xs[i] * rest / 2 + xs[i] - 0.5

entry chain (n: i64) = f64.sum (vjp (\xs -> decay xs 0) (replicate n 1) 1) / 3

def branch (depth: i32) (x: f64) : (f64, bool, i8) =
  if depth <= 0 then (x, x < 0.5, -1)
  else
    let (a, low, sign) = branch (depth - 1) (f64.sin x)
    let (b, _, _) = if low then branch (depth - 2) (a * x) else (x, true, 0)
    let (c, _, other) = branch (depth - 3) (b + x)
    in (f64.sin (a * b + f64.i8 sign * c), !low, -other)

def agree (f: f64 -> f64) (x: f64) = f64.abs (jvp f x 1 - vjp f x 1) < 1e-5 && jvp f x 1 != 0

entry tree (depth: i32) = agree (\x -> (branch depth x).0)

def extend [n] (depth: i32) (xs: [n]f32) : [][2]f32 =
  if depth == 0 then map (\x -> [x, x * x]) xs
  else map (\row -> [row[0] * row[1], f32.sin row[0]]) (extend (depth - 1) (xs ++ [f32.cos xs[0]]))

entry growing (depth: i32) (xs: []f32) =
  agree (\k -> f64.f32 (f32.sum (flatten (extend depth (map (* f32.f64 k) xs))))) 0.9

entry rows (depths: []i32) = agree (\x -> f64.sum (map (\depth -> (branch depth x).0) depths))
