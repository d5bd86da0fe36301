-- The first case that matches is taken, through nested constructors, tuples and literals.
-- ==
-- input { [0, 1, 2, 3, 4] } output { [-1, 100, 2, 8, 20] }

type inner = #one i32 | #two i32 i32
type outer = #none | #some inner bool

def make (x: i32) : outer =
  match x
  case 0 -> #none
  case 1 -> #some (#one 1) true
  case 2 -> #some (#one 2) true
  case _ -> #some (#two x 5) (x == 3)

def score (value: outer) =
  match value
  case #some (#one 1) _ -> 100
  case #some (#two a b) true -> a + b
  case #some (#two a b) false -> a * b
  case #some (#one a) _ -> a
  case #none -> -1

def main (xs: []i32) = map score (#[opaque] map make xs)
