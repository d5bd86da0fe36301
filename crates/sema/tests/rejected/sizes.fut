def parameters [n] [m] (xs: [n]i32) (ys: [m]i32) = zip xs ys
def unknown (xs: []i32) = zip (filter (> 0) xs) (filter (< 0) xs)
def reordered [n] (xs: [n]i32) : [1 + n]i32 = xs ++ [0]
def irregular (ns: []i64) = map iota ns
def rows = [[1, 2], [3]]
def composed = filter (> 0i32) >-> length
def unused [n] (x: i32) = x
def undetermined = length (rep 0i32)
def too_late xs n = zip xs (iota n)
def hidden (n: i64, _: bool) (xs: [n]i32) = xs
def unreadable (x: ?[n].[n + 1]i32) = x
def binding (xs: [let n = 2 in n]i32) = xs
def unmatched (xs: []i32) = let [n] ys = xs in ys
def fixed (xs: [2]i32) = loop (ys: [2]i32) = xs for _ < 2 do ys ++ ys

def causality (xs: []i32) =
  let none = []
  let some = [filter (> 0) xs]
  in none ++ some

def uncallable (c: bool) =
  let (n, _) = if c then (1, c) else (2, c)
  in \(xs: [n]i32) -> xs
def left_section (xs: []i32) (rows: [][]i32) = map (filter (> 0) xs ++) rows
def right_section (xs: []i32) (rows: [][]i32) = map (++ filter (> 0) xs) rows
