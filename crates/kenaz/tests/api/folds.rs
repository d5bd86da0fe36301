//! Folds and scans, with an operator that does not commute and a seed that is not neutral.

use fastrand::Rng;
use kenaz::{Expr, Matrix, Vector};
use ndarray::Array2;

use crate::support::{equal, holds, matrix, vector};

/// The function `x -> a * x + b`, whose `a` is odd so that no operand is forgotten.
type Line = (i32, i32);
type LineExpr = (Expr<i32>, Expr<i32>);

const SEED: Line = (3, 5);

fn compose((a, b): LineExpr, (c, d): LineExpr) -> LineExpr {
    (a * c, b * c + d)
}

fn then((a, b): Line, (c, d): Line) -> Line {
    (a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d))
}

fn lines(random: &mut Rng, shape: (usize, usize)) -> Array2<Line> {
    Array2::from_shape_simple_fn(shape, || (random.i32(..) | 1, random.i32(..)))
}

/// Some are zero.
fn lengths(random: &mut Rng, total: usize) -> Vec<i64> {
    let count = random.usize(..total.min(40) + 3);
    let mut cuts: Vec<usize> =
        (0..count).map(|_| random.usize(..=total)).chain([0, total]).collect();
    cuts.sort();
    cuts.windows(2).map(|ends| (ends[1] - ends[0]) as i64).collect()
}

fn each_row<T: Copy, U>(m: &Array2<T>, work: impl Fn(&[T]) -> U) -> Vec<U> {
    m.rows().into_iter().map(|row| work(&row.to_vec())).collect()
}

/// Joins what `work` makes of each segment of each row.
fn each_run(
    m: &Array2<Line>,
    lengths: &[i64],
    work: impl Fn(&[Line]) -> Vec<Line>,
) -> Array2<Line> {
    let join = |mut row: &[Line]| -> Vec<Line> {
        lengths.iter().flat_map(|&length| work(row.split_off(..length as usize).unwrap())).collect()
    };
    let width = join(&vec![SEED; m.ncols()]).len();
    Array2::from_shape_vec((m.nrows(), width), each_row(m, join).concat()).unwrap()
}

fn whole(m: &Array2<Line>, work: impl Fn(&[Line]) -> Vec<Line>) -> Array2<Line> {
    each_run(m, &[m.ncols() as i64], work)
}

fn from_left(seed: Line, run: &[Line]) -> Vec<Line> {
    let mut results = vec![seed];
    run.iter().for_each(|&line| results.push(then(results[results.len() - 1], line)));
    results
}

fn from_right(seed: Line, run: &[Line]) -> Vec<Line> {
    let mut results = vec![seed];
    run.iter().rev().for_each(|&line| results.push(then(line, results[results.len() - 1])));
    results.into_iter().rev().collect()
}

fn total(run: &[Line]) -> Line {
    run.iter().copied().fold(SEED, then)
}

fn first_position(row: &[i32], wanted: Option<&i32>) -> i64 {
    row.iter().position(|x| Some(x) == wanted).unwrap() as i64
}

#[test]
fn folds() {
    holds!(equal, |r, (h, w)| (lines(r, (h, w)), lines(r, (h, w + 1)), matrix(r, (h, w + 1)), vector(r, h * w)),
    |m: Matrix<Line>, full: Matrix<Line>, n: Matrix<i32>, v: Vector<i32>| {
        m.fold(SEED, compose) => each_row(&m, total),
        m.flatten().fold(SEED, compose) => total(m.as_slice().unwrap()),
        m.fold_all(SEED, compose) => total(m.as_slice().unwrap()),
        full.reduce(compose) => each_row(&full, |row| row.iter().copied().reduce(then).unwrap()),
        full.is_empty().if_else(|| SEED, || full.reduce_all(compose))
            => full.iter().copied().reduce(then).unwrap_or(SEED),
        v.fold(10, |a, b| a + b) => 10 + v.iter().sum::<i32>(),
        v.fold(-1, |a, b| b & a) => v.iter().fold(-1, |a, b| a & b),
        v.fold(50, |a, b| a.min(b)) => v.iter().fold(50, |a, &b| a.min(b)),
        v.sum() => v.iter().sum::<i32>(),
        (v | 1).product() => v.iter().fold(1i32, |a, b| a.wrapping_mul(b | 1)),
        n.min() => each_row(&n, |row| *row.iter().min().unwrap()),
        n.map(|x| x.cast::<f32>()).max() => each_row(&n, |row| *row.iter().max().unwrap() as f32),
        n.argmin() => each_row(&n, |row| first_position(row, row.iter().min())),
        n.map(|x| x.cast::<f64>()).argmax() => each_row(&n, |row| first_position(row, row.iter().max())),
        v.map(|x| x.gt(-90)).all() => v.iter().all(|&x| x > -90),
        v.map(|x| x.gt(90)).any() => v.iter().any(|&x| x > 90),
    });
}

#[test]
fn scans() {
    holds!(equal, |r, (h, w)| (lines(r, (h, w)), vector(r, h * w)), |m: Matrix<Line>, v: Vector<i32>| {
        m.scan(compose).inclusive() => whole(&m, |run| from_left((1, 0), run)[1..].into()),
        m.scan(compose).inclusive_from(SEED) => whole(&m, |run| from_left(SEED, run)[1..].into()),
        m.scan(compose).exclusive(SEED) => whole(&m, |run| from_left(SEED, run)[..run.len()].into()),
        m.scan(compose).complete(SEED) => whole(&m, |run| from_left(SEED, run)),
        m.scan(compose).exclusive_with_total(SEED).1 => each_row(&m, total),
        m.scan(compose).rev().inclusive() => whole(&m, |run| from_right((1, 0), run)[..run.len()].into()),
        m.scan(compose).rev().inclusive_from(SEED) => whole(&m, |run| from_right(SEED, run)[..run.len()].into()),
        m.scan(compose).rev().exclusive(SEED) => whole(&m, |run| from_right(SEED, run)[1..].into()),
        m.scan(compose).rev().complete(SEED) => whole(&m, |run| from_right(SEED, run)),
        m.scan(compose).rev().exclusive_with_total(SEED).0 => whole(&m, |run| from_right(SEED, run)[1..].into()),
        m.scan(compose).rev().exclusive_with_total(SEED).1 => each_row(&m, |run| from_right(SEED, run)[0]),
        v.scan(|a, b| a + b).exclusive_with_total(7).0
            => v.iter().scan(7, |sum, x| Some(std::mem::replace(sum, *sum + x))).collect::<Vec<_>>(),
        v.scan(|a, b| a + b).exclusive_with_total(7).1 => 7 + v.iter().sum::<i32>(),
    });
}

#[test]
fn segments() {
    holds!(equal, |r, (h, w)| (lines(r, (h, w)), lengths(r, w)), |m: Matrix<Line>, runs: Vector<i64>| {
        m.segments(runs).fold(SEED, compose) => each_run(&m, &runs, |run| vec![total(run)]),
        m.segments(runs.filter(|n| n.gt(0))).reduce(compose)
            => each_run(&m, &runs, |run| run.iter().copied().reduce(then).into_iter().collect()),
        m.segments(runs).map(|run| run.get(1).unwrap_or(SEED))
            => each_run(&m, &runs, |run| vec![*run.get(1).unwrap_or(&SEED)]),
        m.segments(runs).scan(compose).inclusive()
            => each_run(&m, &runs, |run| from_left((1, 0), run)[1..].into()),
        m.segments(runs).scan(compose).exclusive(SEED)
            => each_run(&m, &runs, |run| from_left(SEED, run)[..run.len()].into()),
        m.segments(runs).scan(compose).complete(SEED) => each_run(&m, &runs, |run| from_left(SEED, run)),
        m.segments(runs).scan(compose).rev().inclusive_from(SEED)
            => each_run(&m, &runs, |run| from_right(SEED, run)[..run.len()].into()),
        m.segments(runs).scan(compose).rev().exclusive_with_total(SEED).0
            => each_run(&m, &runs, |run| from_right(SEED, run)[1..].into()),
        m.segments(runs).scan(compose).rev().exclusive_with_total(SEED).1
            => each_run(&m, &runs, |run| vec![from_right(SEED, run)[0]]),
    });
}
