-- The primes below n, by the sieve of Eratosthenes. Each prime's multiples are struck out at once,
-- in place.
--
--   kenaz run examples/primes.fut 100
--   kenaz run examples/primes.fut -e count 100000000
--
-- ==
-- input { 30i64 } output { [2i64, 3i64, 5i64, 7i64, 11i64, 13i64, 17i64, 19i64, 23i64, 29i64] }
-- input { 2i64 } output { empty([0]i64) }

-- ==
-- entry: count
-- input { 10000i64 } output { 1229i64 }

def sieve (n: i64) : [n]bool =
  let strike (is_prime: *[n]bool) p =
    let multiples = (n - 1) / p - p + 1
    in scatter is_prime (tabulate multiples (\i -> p * (p + i))) (replicate multiples false)
  let (is_prime, _) =
    loop (is_prime, p) = (tabulate n (>= 2), 2) while p * p < n do
      (if is_prime[p] then strike is_prime p else is_prime, p + 1)
  in is_prime

def main (n: i64) : []i64 =
  let is_prime = sieve n
  in filter (\i -> is_prime[i]) (iota n)

entry count (n: i64) : i64 = i64.sum (map i64.bool (sieve n))
