def similar (xs: []i32) = lenght xs
def in_a_module (xs: []f32) = sum xs
def member (x: f32) = f32.sqr x
def field (p: {width: i32}) = p.widht
def no_type (x: float) = x
def module_as_value = f32
def ignored (_x: i32) = _x
def same_parameter x x = x
def same_field = {a = 1, a = 2}
def twice = 1i32
def twice = 2i32

-- No second error follows from the first.
def quiet = similar [1]
