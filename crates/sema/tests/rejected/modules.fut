module type counter = {type t val start : t val next : t -> t}

module lacking : counter = {type t = i32 def start = 0i32 def nxt (x: t) = x}
module wrong : counter = {type t = i32 def start = true def next (x: t) = x}
module lifted : {type t} = {type~ t = []i32}
module manifest : {type t = i32} = {type t = bool}
module sealed : counter = {type t = i32 def start = 0i32 def next (x: t) = x + 1}

def peek : i32 = sealed.start

module faulty (C: counter) = {def first = C.start + 1}
module applied = faulty sealed
module twice = sealed sealed

def unapplied = faulty.first

module type anonymous = {val size : []i32 -> i64}
module type refined = counter with t = i32 with t = i64
module inner = {entry run = 1i32}
