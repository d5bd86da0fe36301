-- Tuples are passed as their components, and one array may be returned twice.
-- ==
-- input { 1 [2, 3] true } output { [2, 3] true [2, 3] 1 }

def main (x: i32, (xs: []i32, flag: bool)) = ((xs, flag), xs, x)
