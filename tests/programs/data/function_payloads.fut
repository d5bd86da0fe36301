-- A sum may hold a function, and be passed to a function that is not inlined.
-- ==
-- input { 5 } output { 15 4 }

type^ step = #apply (i32 -> i32) | #constant i32

#[noinline]
def take_step (step: step) (x: i32) =
  match step
  case #apply f -> f x
  case #constant y -> y

def main (x: i32) = (take_step (#apply (* x)) 3, take_step (#constant 4) x)
