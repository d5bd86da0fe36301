-- Closures that capture the same closures many times over compile in little time.
-- ==
-- input { 2 } output { 14 }

type^ kit = {a: i32 -> i32, b: i32 -> i32, c: i32 -> i32, d: i32 -> i32, e: i32 -> i32}

def wrap (k: kit) : kit =
  {a = \x -> k.a x + 1, b = \x -> k.b x, c = \x -> k.c x, d = \x -> k.d x, e = \x -> k.e x}

def wrap_four (k: kit) = wrap (wrap (wrap (wrap k)))

def use (k: kit) = k.a 0

def main (n: i32) =
  let f x = x + n
  in use (wrap_four (wrap_four (wrap_four {a = f, b = f, c = f, d = f, e = f})))
