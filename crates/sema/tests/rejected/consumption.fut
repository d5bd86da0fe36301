def set (xs: *[]i32) : *[]i32 = xs with [0] = 1
def table = [1i32, 2]

def afterwards (xs: *[]i32) =
  let ys = set xs
  in (xs, ys)

def through_alias (xs: *[]i32) =
  let part = xs[1:]
  let ys = set xs
  in (part, ys)

def borrowed (xs: []i32) = set (reverse xs)
def constant = set table
def captured (xs: *[]i32) = map (\_ -> set xs) [1]
def not_unique (xs: []i32) : *[]i32 = xs
def doubled (xs: *[]i32) : (*[]i32, *[]i32) = (xs, xs)
def leaked () = table
def own_row (xss: *[][]i32) = xss with [0] = xss[1]
def also_read (xs: *[]i64) = scatter xs xs xs
def partial (xs: *[]i32) = let write = scatter xs in write [0] [1]
def passed (xss: [][]i32) = map set xss
def self_alias (f: *([]i32, []i32) -> i32) (xs: *[]i32) = f (xs, xs)
def read_in_loop (xs: *[]i32) = loop ys = xs for i < 2 do ys with [i] = xs[0]
def from_outside (xs: *[2]i32) (other: [2]i32) = loop xs for _ < 2 do let _ = set xs in other
def unique_constant : *[1]i32 = [1]
