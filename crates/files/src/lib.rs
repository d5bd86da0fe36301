//! Values as `.npy`, `.csv` and `.png` files. An error is a clause about the file, for its user.

mod cell;
mod npy;
mod picture;
mod table;

use std::path::Path;

use kenaz_base::{PrimType, Scalar};
use kenaz_data::{Value, ValueType};

pub use table::read_columns;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Npy,
    Csv,
    Png,
}

impl Format {
    pub fn of(path: &Path) -> Option<Format> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "npy" => Some(Format::Npy),
            "csv" => Some(Format::Csv),
            "png" => Some(Format::Png),
            _ => None,
        }
    }

    pub fn read(self, file: &[u8], wanted: ValueType) -> Result<Value, String> {
        match self {
            Format::Npy => npy::read(file, wanted),
            Format::Csv => read_columns(file, &[], wanted),
            Format::Png => picture::read(file, wanted),
        }
    }

    pub fn write(self, value: &Value) -> Result<Vec<u8>, String> {
        match self {
            Format::Npy => npy::write(value),
            Format::Csv => table::write(value),
            Format::Png => picture::write(value),
        }
    }
}

/// A float may be rounded. Any other change of the number is refused, with the rest of a clause.
fn convert(number: Scalar, to: PrimType) -> Result<Scalar, String> {
    let (converted, float) = (number.convert(to), number.as_float());
    let fits = match (number.ty().is_float(), to.is_float()) {
        (_, true) => converted.as_float().is_finite() || !float.is_finite(),
        (true, false) if float.fract() != 0.0 => return Err(format!("is not a whole {to}")),
        (true, false) => converted.as_int() == float as i128,
        (false, false) => converted.as_int() == number.as_int(),
    };
    if fits { Ok(converted) } else { Err(format!("is out of range for {to}")) }
}

/// Without the suffix of a Futhark literal.
fn plain_text(number: Scalar) -> String {
    match number.ty() {
        PrimType::Bool => number.to_string(),
        PrimType::F64 => format!("{:?}", number.as_float()),
        ty if ty.is_float() => format!("{:?}", number.as_float() as f32),
        _ => number.as_int().to_string(),
    }
}
