type point = {x: f32, y: f32}
type mark = #code u32 i32 | #count i32 | #none
type~ shape = #dot point | #path ([]point) | #hidden ()
type boxed = #boxed u16
type~ parcel = {marks: []mark, boxed: boxed, name: []u8, units: [2]()}

def squares = tabulate 5 (\i -> i * i)

def scale : i64 = #[param(scale)] 3

-- | Adds two numbers.
#[note(pure)]
entry add (a: i32) (b: i32) = a + b

entry add' (x: u8) = x + 1

entry scaled (x: i64) = x * scale

entry constant = squares

entry same (xs: []i64) = xs

entry bump (xs: *[]i64) : *[]i64 = xs with [0] = xs[0] + 1

entry pick (xs: []i64) (is: []i64) =
  let sums = scan (+) 0 xs
  in map (\i -> sums[i]) is

entry extremes (xs: []i64) = (i64.minimum xs, i64.maximum xs)

entry mirror (ps: []point) : []point = map (\{x, y} -> {x = y, y = x}) ps

entry length_of (s: shape) =
  match s
  case #dot _ -> 1
  case #path ps -> length ps
  case #hidden _ -> 0

entry worth (marks: []mark) =
  let one (m: mark) =
    match m
    case #code a b -> i64.u32 a * 100 + i64.i32 b
    case #count n -> i64.i32 n
    case #none -> 0
  in map one marks

entry pack (n: i32) : parcel =
  { marks = [#code 4000000000 n, #count (-n), #none]
  , boxed = #boxed 40000
  , name = "box"
  , units = [(), ()]
  }

def depth (n: i64) : i64 = if n == 0 then 0 else 1 + (depth (n - 1) ^ (n & 0))

entry deep (n: i64) = depth n
