-- Idle threads help with a row that is far longer than the rest. The first failure is still the one reported.
-- ==
-- input { 5i64 9i64 -1i64 } output { 10412937i64 }
-- compiled input { 3000i64 2000000i64 -1i64 } output { 783438430934540i64 }
-- compiled input { 3000i64 2000000i64 700001i64 } error: Index \[700001\] out of bounds

def noise (i: i64) : i64 = (((i + 1) * 2654435761) >> 7) % 1009

def main (rows: i64) (longest: i64) (first_bad: i64) : i64 =
  let table = opaque (tabulate 8 noise)
  let lookup j = table[if 0 <= first_bad && first_bad <= j then j else j & 7]
  let row i =
    let values = opaque (tabulate (if i % 1500 == 3 then longest else i % 50) (\j -> noise (i + j) * lookup j))
    in i * i64.sum values
  in i64.sum (tabulate rows row)
