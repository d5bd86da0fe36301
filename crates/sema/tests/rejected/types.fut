def argument (x: i64) = f32.sqrt x
def result (x: i32) : bool = let y = x in y
def stated = (1.5 : i32)
def branches (c: bool) = if c then 1i32 else false
def condition = if 1 then 2 else 3
def surplus (x: i32) = i32.abs x x
def spaced (xs: []i32) = xs [0]
def rank (xs: []i32) = xs[0, 1]
def index (xs: []i32) = xs[0.5]
def record r = r.x
def constructor = #some 1
def compared (f: i32 -> i32) = f == f
def circular f = f f
def functions = [id]
def chosen (c: bool) = if c then i32.abs else i32.neg
def carried = loop f = i32.abs for _ < 2 do f
def too_large : u8 = 256
def changed (r: {x: i32}) = r with x = true
type hides = []i32
type pair 'a = (a, a)
def arity (p: pair) = p
