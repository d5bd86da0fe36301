-- Quicksort. Both halves are sorted by one `flatmap`, so that they can be sorted at the same time.
--
--   kenaz run examples/quicksort.fut '[3, 1, 4, 1, 5, 9, 2, 6]'
--
-- ==
-- input { [3, 1, 4, 1, 5, 9, 2, 6] } output { [1, 1, 2, 3, 4, 5, 6, 9] }
-- input { [7, 7, 7] } output { [7, 7, 7] }
-- input { empty([0]i32) } output { empty([0]i32) }

def sort [n] (xs: [n]i32) : [n]i32 =
  if n < 2 then xs else
  let pivot = xs[n / 2]
  let half is_low = sort (filter (\x -> if is_low then x < pivot else x > pivot) xs)
  let (lengths, _, _, halves) = flatmap' half [true, false]
  let (low, ties) = (lengths[0], n - length halves)
  in tabulate n (\i -> if i < low then halves[i] else if i < low + ties then pivot else halves[i - ties])

def main (xs: []i32) = sort xs
