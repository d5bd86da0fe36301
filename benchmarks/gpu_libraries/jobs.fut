-- The jobs of libraries.cu.

module matmul = import "../workloads/matmul"
module sort = import "../workloads/radix-sort"

entry copied (xs: []i32) = copy xs

entry mapped (xs: []i32) = map (+ 1) xs

entry reduced (xs: []i32) = i32.sum xs

entry scanned (xs: []i32) = scan (+) 0 xs

entry counted [n] (bins: i64) (xs: [n]i32) = hist (+) 0 bins (map i64.i32 xs) (replicate n 1i32)

entry sorted (keys: []u32) = sort.main keys

entry multiplied [n] [k] [m] (a: [n][k]f32) (b: [k][m]f32) = matmul.matmul a b
