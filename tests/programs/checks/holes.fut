-- A hole fails only if it is reached, and can stand for a function.
-- ==
-- entry: value function mapped
-- input { 1 } output { 1 }
-- input { 0 } error: hole

def call (f: i32 -> i32) (x: i32) = f x

entry value (x: i32) = if x > 0 then x else ???

entry function (x: i32) = if x > 0 then x else call ??? x

entry mapped (x: i32) = if x > 0 then x else i32.sum (map ??? [x])
