-- Operations whose time is that of moving their bytes.

entry mapped (xs: []i32) = map (+ 1) xs

entry reduced (xs: []i32) = i32.sum xs

entry scanned (xs: []i32) = scan (+) 0 xs
