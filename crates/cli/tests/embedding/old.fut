entry extremes (xs: []f32) = (f32.minimum xs, f32.maximum (map f32.exp xs))

-- It is zero unless the product and the sum are fused.
entry residue (a: f32) (b: f32) = a * a - b
