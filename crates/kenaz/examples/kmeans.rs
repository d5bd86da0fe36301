//! Lloyd's k-means: nested maps find each point's centre, and `permute` sums the clusters.

use kenaz::{Expr, Matrix, Vector};
use ndarray::Array2;

fn nearest(centres: Matrix<f64>, point: Vector<f64>) -> Expr<i64> {
    centres.map_rows(|centre| (centre - point).map(|d| d * d).sum()).argmin()
}

/// Starts from the first `k` points. A cluster that has lost all its points keeps its centre.
pub fn kmeans(points: Matrix<f64>, k: Expr<i64>, rounds: Expr<i64>) -> Matrix<f64> {
    kenaz::for_loop(rounds, points.slice_axis(0, 0, k), |_, centres| {
        let labels = points.map_rows(|point| nearest(centres, point));
        let sizes = Vector::from_elem(k, 0.0).permute(
            labels.map(|_| 1.0),
            |i| Some(labels.at(i)),
            |a, b| a + b,
        );
        let sums =
            centres.map(|_| 0.0).permute(points, |(i, j)| Some((labels.at(i), j)), |a, b| a + b);
        centres.indexed_map(|(c, j), old| {
            sizes.at(c).gt(0.0).select(sums.at((c, j)) / sizes.at(c), old)
        })
    })
}

fn main() -> kenaz::Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    let truth = [[0.0, 0.0], [5.0, 1.0], [2.0, 6.0]];
    let points =
        Array2::from_shape_fn((3000, 2), |(i, j)| truth[i % 3][j] + random.f64() * 4.0 - 2.0);
    let centres = kenaz::compile(kmeans)?.call(&points, 3, 10)?;
    println!("{:.1}", centres.view()?);
    Ok(())
}
