-- Compiled code drops an assertion whose value is thrown away.
-- ==
-- compiled input { false [1, 5] } output { [2, 6] }

def next (skip: bool) (x: i32) =
  let _ = if skip then () else assert (x < 3) ()
  in x + 1

def main (skip: bool) (xs: []i32) = map (next skip) xs
