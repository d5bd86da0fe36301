-- Literals, operators, sections, records, sums and updates.

def literals : (i32, f64, u8, i8, f32, [2]u8, i32) = (1, 1.5, 0xff, -128, 0x1.8p1, "é", 'a')
def precedence (x: i32) : bool = -x ** 2 + 1 & 3 == 1 && !(x < 0) || (x `i32.max` 0) == 2
def (a: i32, b: i32) +^ (c: i32, d: i32) = (a + c, b + d)
def sections : ([]i32, []i32, []bool) =
  (map (2 -) [1], map (`i32.min` 3) [1], map (.[0].ok) [[{ok = true}]])
def local_open (xs: []f32) : f32 = f32.(sum xs / i64 (length xs))
def trailing_lambda (n: i64) : [n]i64 = tabulate n \i -> i * i
def ranges (n: i64) : ([n]i64, [n]i64, [n - 2]i64) = (0..<n, 1..2...n, 2..<n)
def slices [n] (xs: [n]i32) (i: i64) : ([i]i32, [n - i]i32, [n]i32) = (xs[:i], xs[i:], xs[::-1])

type shape = #circle f32 | #box {w: f32, h: f32} | #empty

def area (s: shape) : f32 =
  match s
  case #circle r -> f32.pi * r * r
  case #box {w, h} -> w * h
  case #empty -> 0

def both (pair: (bool, shape)) : i32 =
  match pair
  case (true, #empty) -> 0
  case (true, _) -> 1
  case (false, _) -> 2

def later_type r : {x: i32, y: bool} = r with x = r.x + 1

def nested_updates (r: *{a: []i32, b: [](i32, [2]i32)}) =
  let r.a[0] = 1
  let r.b[0].1[1] = 3
  in r

def loops (xs: []i32) : (i32, i32, i32) =
  (loop s = 0 for x in xs do s + x, loop s = 0 for i < 3 do s + i, loop s = 1 while s < 9 do 2 * s)

def polymorphic pair = (pair, pair)
def two_instances : ((i32, i32), (bool, bool)) = (polymorphic 1, polymorphic true)
def checked (x: i32) = #[unsafe] assert (x > 0) x + 1
def gcd (a: i32) (b: i32) : i32 = if b == 0 then a else gcd b (a % b)
def repeat 'a (n: i32) (f: a -> a) (x: a) : a = if n == 0 then x else repeat (n - 1) f (f x)
