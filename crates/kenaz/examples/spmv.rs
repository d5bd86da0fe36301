//! A sparse matrix times a vector: a map over the rows, around a sum whose length varies.

use kenaz::Vector;

/// The matrix is in compressed rows: row `i` has the entries from `starts[i]` up to `starts[i + 1]`.
pub fn multiply(
    starts: Vector<i64>,
    columns: Vector<u32>,
    values: Vector<f32>,
    x: Vector<f32>,
) -> Vector<f32> {
    let entries = columns.zip_exact(values);
    starts.zip_with(starts.drop(1), |start, end| {
        entries.slice(start, end).map(|(column, value)| value * x.at(column.cast::<i64>())).sum()
    })
}

fn main() -> kenaz::Result<()> {
    let multiply = kenaz::compile(multiply)?;
    let (starts, columns, values) = ([0, 2, 2, 3], [0, 2, 1], [1.0, 2.0, 3.0]);
    println!("{:?}", multiply.call(starts, columns, values, [1.0, 10.0, 100.0])?.as_slice()?);
    if let Err(error) = multiply.call(starts, columns, values, [1.0, 10.0]) {
        println!("With a vector that is too short: {error}");
    }
    Ok(())
}
