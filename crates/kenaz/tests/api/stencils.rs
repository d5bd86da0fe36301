//! Stencils with each border, which reach further than small arrays are long.

use kenaz::{Array, Expr, Matrix, Rank3, Vector};
use ndarray::{Array2, Array3};

use crate::support::{equal, holds, matrix, vector};

fn clamp(index: usize, offset: i64, size: usize) -> usize {
    (index as i64 + offset).clamp(0, size as i64 - 1) as usize
}

fn wrap(index: usize, offset: i64, size: usize) -> usize {
    (index as i64 + offset).rem_euclid(size as i64) as usize
}

fn mirror(index: usize, offset: i64, size: usize) -> usize {
    let (mut at, last) = (index as i64 + offset, size as i64 - 1);
    while last > 0 && !(0..=last).contains(&at) {
        at = if at < 0 { -at } else { 2 * last - at };
    }
    at.clamp(0, last) as usize
}

type Border = fn(usize, i64, usize) -> usize;

fn line(v: &[i32], border: Border, k: i64) -> Vec<[i32; 3]> {
    (0..v.len()).map(|i| [-2, 3, k].map(|offset| v[border(i, offset, v.len())])).collect()
}

fn triples(lines: Vec<[i32; 3]>) -> Vec<(i32, i32, i32)> {
    lines.into_iter().map(Into::into).collect()
}

fn near(m: &Array2<i32>, border: Border, (i, j): (usize, usize), (down, right): (i64, i64)) -> i32 {
    m[(border(i, down, m.nrows()), border(j, right, m.ncols()))]
}

fn plane(m: &Array2<i32>, border: Border) -> Array2<(i32, i32)> {
    Array2::from_shape_fn(m.dim(), |at| {
        (near(m, border, at, (-1, 2)), near(m, border, at, (1, -1)))
    })
}

#[test]
fn stencils() {
    holds!(equal, |r, (h, w)| {
        let cube = Array3::from_shape_simple_fn((3, h.min(9), w.min(40)), || r.i32(..));
        (vector(r, w), matrix(r, (h, w)), matrix(r, (h + 2, w / 2)), cube, r.i64(-40..40))
    },
    |v: Vector<i32>, m: Matrix<i32>, other: Matrix<i32>, cube: Array<i32, Rank3>, k: Expr<i64>| {
        v.clamped().stencil(|n| (n.at(-2), n.at(3), n.at(k))) => triples(line(&v, clamp, k)),
        v.wrapped().stencil(|n| (n.at(-2), n.at(3), n.at(k))) => triples(line(&v, wrap, k)),
        v.mirrored().stencil(|n| (n.at(-2), n.at(3), n.at(k))) => triples(line(&v, mirror, k)),
        v.padded(|i| i.cast::<i32>()).stencil(|n| (n.index(), n.at(k)))
            => (0..v.len() as i64).map(|i| (i, *v.get((i + k) as usize).unwrap_or(&((i + k) as i32)))).collect::<Vec<_>>(),
        m.clamped().stencil(|n| (n.at((-1, 2)), n.at((1, -1)))) => plane(&m, clamp),
        m.wrapped().stencil(|n| (n.at((-1, 2)), n.at((1, -1)))) => plane(&m, wrap),
        m.mirrored().stencil(|n| (n.at((-1, 2)), n.at((1, -1)))) => plane(&m, mirror),
        m.padded(|(i, j)| (i * 10 + j).cast::<i32>()).stencil(|n| n.at((1, -1)))
            => Array2::from_shape_fn(m.dim(), |(i, j)| {
                *m.get((i + 1, j.wrapping_sub(1))).unwrap_or(&(i as i32 * 10 + 9 + j as i32))
            }),
        m.wrapped().stencil_with(other.clamped(), |a, b| a.at((0, 1)) * b.at((2, 1)))
            => Array2::from_shape_fn((m.nrows(), other.ncols()), |at| {
                near(&m, wrap, at, (0, 1)) * near(&other, clamp, at, (2, 1))
            }),
        cube.mirrored().stencil_with(cube.wrapped(), |a, b| (a.at((1, -1, 1)), b.at((-1, 1, -1))))
            => Array3::from_shape_fn(cube.dim(), |(i, j, l)| {
                let (d, h, w) = cube.dim();
                let mirrored = cube[(mirror(i, 1, d), mirror(j, -1, h), mirror(l, 1, w))];
                (mirrored, cube[(wrap(i, -1, d), wrap(j, 1, h), wrap(l, -1, w))])
            }),
    });
}
