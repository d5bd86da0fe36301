-- A sum has the shapes of the payloads that it lacks, so that it fits in an array.
-- ==
-- input { [1, 2] [true, false] } output { [3, 7] }

type choice [n] = #many ([n]i32) | #single i32

def total [n] (choice: choice [n]) =
  match choice
  case #many xs -> i32.sum xs
  case #single x -> x

def main [n] (xs: [n]i32) (flags: []bool) =
  let choices = map (\flag -> if flag then #many xs else #single 7 : choice [n]) flags
  in map total choices
