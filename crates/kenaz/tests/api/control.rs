//! Branches, loops and derivatives.

use fastrand::Rng;
use kenaz::{Expr, Vector, for_loop, gradient, jvp, vjp, while_loop};

use crate::support::{close, equal, holds, vector};

fn collatz(mut x: i32) -> i32 {
    let mut steps = 0;
    while x > 1 {
        (x, steps) = (if x % 2 == 0 { x / 2 } else { 3 * x + 1 }, steps + 1);
    }
    steps
}

fn collatz_steps(x: Expr<i32>) -> Expr<i32> {
    let next = |x: Expr<i32>| (x % 2).eq(0).if_else::<Expr<i32>, _, _>(|| x / 2, || 3 * x + 1);
    while_loop((x, 0), |(x, _)| x.gt(1), |(x, steps): (_, Expr<i32>)| (next(x), steps + 1)).1
}

#[test]
fn branches_and_loops() {
    holds!(equal, |r, (_, w)| (vector(r, w), r.i64(-1..4)), |v: Vector<i32>, k: Expr<i64>| {
        v.map(collatz_steps) => v.iter().map(|&x| collatz(x)).collect::<Vec<_>>(),
        v.map(|x| x.eq(0).if_else(|| 0, || 1000 / x))
            => v.iter().map(|&x| 1000i32.checked_div(x).unwrap_or(0)).collect::<Vec<_>>(),
        k.gt(1).if_else(|| v.concat(v), || v.drop(1))
            => if k > 1 { v.repeat(2) } else { v.iter().skip(1).copied().collect() },
        for_loop(k, v, |i, v| v.reverse() + i.cast::<i32>())
            => (0..k).fold(v.clone(), |v, i| v.iter().rev().map(|x| x + i as i32).collect()),
        for_loop(k, v, |_, grown| grown.concat(v)) => v.repeat(k.max(0) as usize + 1),
        while_loop(v, |v| v.len().gt(2), |v| v.take(v.len() / 2) + v.reverse().take(v.len() / 2)) => {
            let mut v = v.clone();
            while v.len() > 2 {
                v = (0..v.len() / 2).map(|i| v[i] + v[v.len() - 1 - i]).collect();
            }
            v
        },
        kenaz::stack(2, |i| for_loop(i, v, |_, v| v * 3)).flatten()
            => [1, 3].iter().flat_map(|k| v.iter().map(move |x| x * k)).collect::<Vec<_>>(),
    });
}

fn floats(random: &mut Rng, length: usize) -> Vec<f64> {
    (0..length).map(|_| random.f64() - 0.5).collect()
}

fn each(xs: &[f64], element: impl Fn(usize) -> f64) -> Vec<f64> {
    (0..xs.len()).map(element).collect()
}

#[test]
fn derivatives() {
    holds!(close, |r, (_, w)| (floats(r, w.min(300)), floats(r, w.min(300)), r.f64()),
    |xs: Vector<f64>, ys: Vector<f64>, a: Expr<f64>| {
        gradient(xs, |xs| (xs.map(|x| x.sin()) * ys).sum()) => each(&xs, |i| xs[i].cos() * ys[i]),
        gradient((a, xs), |(a, xs)| (a * xs * xs).fold(a, |p, q| p + q)).0
            => 1.0 + xs.iter().map(|x| x * x).sum::<f64>(),
        gradient(xs, |xs| xs.fold(0.0, |p, q| p.max(q)))
            => each(&xs, |i| f64::from(xs[i] == xs.iter().fold(0.0, |p, &q| q.max(p)))),
        gradient(xs, |xs| (xs / 100.0).fold(0.0, |p, q| p + q + p * q))
            => each(&xs, |i| xs.iter().map(|x| 1.0 + x / 100.0).product::<f64>() / (100.0 + xs[i])),
        vjp(xs, |xs| xs.scan(|p, q| p + q).inclusive(), ys).1 => each(&xs, |i| ys[i..].iter().sum()),
        vjp(xs, |xs| xs.wrapped().stencil(|near| near.at(1) * a), ys).1
            => each(&xs, |i| a * ys[(i + ys.len() - 1) % ys.len()]),
        jvp(xs, |xs| (xs * xs).filter(|x| x.gt(0.1)), ys).1
            => xs.iter().zip(&ys).filter(|(x, _)| *x * *x > 0.1).map(|(x, y)| 2.0 * x * y).collect::<Vec<_>>(),
        jvp(a, |a| gradient(a, |a| for_loop(2, a, |_, p| p * a)), 1.0).1 => 6.0 * a,
    });
}
