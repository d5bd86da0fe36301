type tree = #leaf | #node (#red | #black) i32

def constructor (t: tree) = match t case #leaf -> 0 case #node #red n -> n
def pair (p: (bool, bool)) = match p case (true, _) -> 0 case (_, true) -> 1
def number (x: i32) = match x case 0 -> 1
def refutable (t: tree) = let #node _ n = t in n
def foreign (t: tree) = match t case #branch -> 0
def arity (p: (i32, i32)) = let (a, _, _) = p in a
def misspelt (t: tree) = match t case #laef -> 0 case _ -> 1
