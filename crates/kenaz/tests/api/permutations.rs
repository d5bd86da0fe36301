//! Reading and writing at computed indices, and arrays whose lengths depend on their elements.

use fastrand::Rng;
use kenaz::{Matrix, Rank2, Vector};
use ndarray::Array2;

use crate::support::{equal, holds, matrix, vector};

/// Some of the indices of a matrix, each at most once.
fn places(random: &mut Rng, (h, w): (usize, usize)) -> Vec<(i64, i64)> {
    let mut places: Vec<_> = (0..h * w).map(|at| ((at / w) as i64, (at % w) as i64)).collect();
    random.shuffle(&mut places);
    places.split_off(h * w / 3)
}

fn at((i, j): (i64, i64)) -> (usize, usize) {
    (i as usize, j as usize)
}

/// Five bins that start at 1. Negative values are dropped.
fn binned(m: &Array2<i32>, combine: fn(i32, i32) -> i32) -> Vec<i32> {
    let mut bins = vec![1; 5];
    for &x in m.iter().filter(|&&x| x >= 0) {
        bins[x as usize % 5] = combine(bins[x as usize % 5], x);
    }
    bins
}

fn bin(
    m: Matrix<i32>,
    combine: fn(kenaz::Expr<i32>, kenaz::Expr<i32>) -> kenaz::Expr<i32>,
) -> Vector<i32> {
    let to = |index| m.at(index).ge(0).then_some(m.at(index).cast::<i64>() % 5);
    Vector::from_elem(5, 1).permute(m, to, combine)
}

#[test]
fn permutations_and_filters() {
    holds!(equal, |r, (h, w)| (matrix(r, (h, w)), places(r, (h, w)), vector(r, w)),
    |m: Matrix<i32>, places: Vector<(i64, i64)>, v: Vector<i32>| {
        m.backpermute::<Rank2, _>(m.shape(), |(i, j)| (i / 2, j * 7 % v.len()))
            => Array2::from_shape_fn(m.dim(), |(i, j)| m[(i / 2, j * 7 % v.len())]),
        m.gather(places) => places.iter().map(|&place| m[at(place)]).collect::<Vec<_>>(),
        m.scatter(places, places.map(|(i, j)| (i - j).cast::<i32>())) => {
            let mut written = m.clone();
            places.iter().for_each(|&(i, j)| written[at((i, j))] = (i - j) as i32);
            written
        },
        bin(m, |a, b| a + b) => binned(&m, |a, b| a + b),
        bin(m, |a, b| a + b + 2 * a * b)
            => binned(&m, |a, b| a.wrapping_add(b).wrapping_add(a.wrapping_mul(2 * b))),
        v.permute(m, |(_, j)| Some(j), |a, b| a.max(b))
            => (0..v.len()).map(|j| m.column(j).fold(v[j], |a, &b| a.max(b))).collect::<Vec<_>>(),
        v.filter(|x| x.gt(20)) => v.iter().copied().filter(|&x| x > 20).collect::<Vec<_>>(),
        v.zip(-v).compact(v.reverse().map(|x| x.lt(0)))
            => v.iter().zip(v.iter().rev()).filter(|it| *it.1 < 0).map(|(&x, _)| (x, -x)).collect::<Vec<_>>(),
        m.filter_rows(|x| x.lt(0)).0 => m.iter().copied().filter(|&x| x < 0).collect::<Vec<_>>(),
        m.compact_rows(m.map(|x| x.lt(0))).1
            => m.rows().into_iter().map(|row| row.fold(0, |n, &x| n + i64::from(x < 0))).collect::<Vec<_>>(),
        v.expand(|x| (x & 3).cast::<i64>(), |x, i| (x, i))
            => v.iter().flat_map(|&x| (0..i64::from(x & 3)).map(move |i| (x, i))).collect::<Vec<_>>(),
        v.flat_map(|x| v.take(4).filter(|y| y.lt(x)))
            => v.iter().flat_map(|x| v.iter().take(4).filter(move |&y| y < x).copied()).collect::<Vec<_>>(),
    });
}
