entry add (a: i32) (b: i32) = a + b

entry last_of (xs: []f32) = last xs
