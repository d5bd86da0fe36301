-- Functions take and return closures, also inside records, and what those capture goes with them.
-- ==
-- entry: returned
-- input { [1, 2, 3] 10 } output { 16 20 }

-- ==
-- entry: instances
-- input { 3 } output { 5 12 1.5f32 }

#[noinline]
def operations (xs: []i32) =
  let total = i32.sum xs
  let doubled = map (* 2) xs
  in {add = \x -> x + total, scale = \x -> x * doubled[0]}

#[noinline]
def twice 'a (f: a -> a) (x: a) = f (f x)

entry returned (xs: []i32) (x: i32) =
  let {add, scale} = operations xs
  in (add x, scale x)

entry instances (x: i32) = (twice (+ 1) x, twice (* 2) x, twice (/ 2) (f32.i32 (x + x)))
