def lacks_in (x: i32) =
  let y = x + 1
  y

def lacks_else (x: i32) = if x > 0 then 1

def unclosed (x: i32) = [x, (x + 1]

def half_range (n: i64) = 0..n

def (&&) a b = a

def no_start = loop _ for i < 3 do i

type empty =
