-- An assertion holds even where its value has no run-time form.
-- ==
-- entry: on_function on_constant
-- input { 1 } output { 2 }
-- input { 0 } error: Assertion is false

entry on_function (x: i32) = (assert (x > 0) (\y -> y + 1i32)) 1

entry on_constant (x: i32) = assert (x > 0) 2i32
