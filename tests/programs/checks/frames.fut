-- A failure in the prelude blames its caller, and then each call that led there.
-- ==
-- input { [4] } output { 5 }
-- input { empty([0]i32) } error: frames.fut:6.*frames.fut:8.*frames.fut:10

def first (xs: []i32) = head xs

def next (xs: []i32) = first xs + 1

def main (xs: []i32) = next xs
