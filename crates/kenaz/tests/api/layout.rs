//! Making arrays, mapping them, and moving their elements.

use kenaz::{Expr, Matrix, Rank3, Vector};
use ndarray::{Array2, Array3, Axis, concatenate, s};

use crate::support::{equal, holds, matrix, vector};

#[test]
fn making_and_mapping() {
    holds!(equal, |r, (h, w)| (matrix(r, (h, w)), matrix(r, (h + 1, w / 2)), vector(r, w), r.i64(-3..9)),
    |m: Matrix<i32>, other: Matrix<i32>, v: Vector<i32>, k: Expr<i64>| {
        m.shape() => (m.nrows() as i64, m.ncols() as i64),
        m.len() => m.len() as i64,
        m.is_empty() => m.is_empty(),
        Matrix::from_fn(m.shape(), |(i, j)| i * k - j)
            => Array2::from_shape_fn(m.dim(), |(i, j)| i as i64 * k - j as i64),
        Matrix::from_elem(m.shape(), (k, true)) => Array2::from_elem(m.dim(), (k, true)),
        Vector::range(k, v.len()) => (k..v.len() as i64).collect::<Vec<_>>(),
        Vector::steps(7u8, 3, v.len()) => (0..v.len()).map(|i| (7 + 3 * i) as u8).collect::<Vec<_>>(),
        Vector::from_slice(&[(1u8, 0.5f32), (2, 1.5)]) => vec![(1, 0.5), (2, 1.5)],
        Vector::<u8>::from_slice(&[]) => Vec::new(),
        2 * m - m * m => m.map(|x| 2 * x - x * x),
        m.indexed_map(|(i, j), x| (i - j, x))
            => Array2::from_shape_fn(m.dim(), |(i, j)| (i as i64 - j as i64, m[(i, j)])),
        m.map(|x| x * 3).map(|x| x + 1).zip(other.map(|x| -x))
            => Array2::from_shape_fn((m.nrows(), other.ncols()), |at| (m[at] * 3 + 1, -other[at])),
        v.map(|x| x * x).zip_with(v.drop(k), |a, b| a - b)
            => v.iter().zip(v.iter().skip(k.max(0) as usize)).map(|(a, b)| a * a - b).collect::<Vec<_>>(),
        v.zip_exact(v.reverse()).unzip().1 => v.iter().rev().copied().collect::<Vec<_>>(),
        m.map_rows(|row| row * v) => Array2::from_shape_fn(m.dim(), |(i, j)| m[(i, j)] * v[j]),
        m.map_rows(|row| row.take(k).concat(v))
            => Array2::from_shape_fn((m.nrows(), k.clamp(0, v.len() as i64) as usize + v.len()), |(i, j)| {
                let taken = k.clamp(0, v.len() as i64) as usize;
                if j < taken { m[(i, j)] } else { v[j - taken] }
            }),
        kenaz::stack(2, |i| (m + i.cast::<i32>(), i)).0
            => Array3::from_shape_fn((2, m.nrows(), m.ncols()), |(n, i, j)| m[(i, j)] + n as i32),
        kenaz::stack(2, |i| v.map(|x| x + 200 * i.cast::<i32>()).filter(|x| (x & 1).eq(0))).flatten()
            => (0..2).flat_map(|i| v.iter().map(move |x| x + 200 * i)).filter(|x| x & 1 == 0).collect::<Vec<_>>(),
        Vector::range(-1, 3).map(|i| v.get(i))
            => (-1..3).map(|i: i32| v.get(i as usize).copied()).collect::<Vec<_>>(),
    });
}

#[test]
fn moving_elements() {
    holds!(equal, |r, (h, w)| (matrix(r, (h, w)), r.i64(0..=w as i64), r.i64(-2..w as i64 + 3)),
    |m: Matrix<i32>, cut: Expr<i64>, k: Expr<i64>| {
        m.flatten() => m.iter().copied().collect::<Vec<_>>(),
        m.transpose().reshape::<Rank3>((m.shape().0, 1, m.shape().1))
            => m.t().to_shape((m.nrows(), 1, m.ncols())).unwrap().to_owned(),
        m.take(k) => m.slice(s![.., ..(k.max(0) as usize).min(m.ncols())]),
        m.drop(k) => m.slice(s![.., (k.max(0) as usize).min(m.ncols())..]),
        m.slice(cut / 2, cut) => m.slice(s![.., cut as usize / 2..cut as usize]),
        m.slice_axis(0, m.shape().0 / 2, m.shape().0) => m.slice(s![m.nrows() / 2.., ..]),
        m.reverse() => m.slice(s![.., ..;-1]),
        m.reverse_axis(0) => m.slice(s![..;-1, ..]),
        m.transpose() => m.t(),
        m.concat(m.take(cut)) => concatenate![Axis(1), m, m.slice(s![.., ..cut as usize])],
        m.concat_axis(0, -m) => concatenate![Axis(0), m, -&m],
        m.replicate(1, 2) => Array3::from_shape_fn((m.nrows(), 2, m.ncols()), |(i, _, j)| m[(i, j)]),
        m.replicate(2, 3).swap_axes(0, 2)
            => Array3::from_shape_fn((3, m.ncols(), m.nrows()), |(_, j, i)| m[(i, j)]),
        kenaz::stack(3, |i| m * i.cast::<i32>()).index_axis(0, 2) => &m * 2,
        m.concat(Matrix::from_elem((m.shape().0, 1), 7)).index_axis(1, cut)
            => m.rows().into_iter().map(|row| *row.get(cut as usize).unwrap_or(&7)).collect::<Vec<_>>(),
    });
}
