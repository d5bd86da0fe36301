//! Encodes a two-dimensional result as a PNG picture.

use kenaz_base::PrimType;
use png::ColorType;

use crate::Value;

/// Encodes `[h][w]u32` as `0xRRGGBB` colours (the top byte is ignored), `[h][w][3]u8` as red, green
/// and blue, and any other matrix as grey. A `u8` is its own grey; other numbers run from black at
/// the least to white at the greatest.
pub fn encode_png(value: &Value) -> Result<Vec<u8>, String> {
    let (colour, pixels) = match (value.element(), value.shape()) {
        (PrimType::U8, [_, _, 3]) => (ColorType::Rgb, value.bytes().to_vec()),
        (PrimType::U8, [_, _]) => (ColorType::Grayscale, value.bytes().to_vec()),
        (PrimType::U32, [_, _]) => {
            let words = value.bytes().as_chunks().0.iter();
            (ColorType::Rgb, words.flat_map(|&[blue, green, red, _]| [red, green, blue]).collect())
        }
        (_, [_, _]) => (ColorType::Grayscale, greys(value)),
        _ => {
            let found = value.sized_type();
            return Err(format!(
                "a picture must be a matrix or a [h][w][3]u8, but this is {found}"
            ));
        }
    };
    let side = |dimension: usize| {
        let length = u32::try_from(value.shape()[dimension]).ok().filter(|&length| length > 0);
        length.ok_or_else(|| format!("a picture cannot have the shape {}", value.sized_type()))
    };
    let mut output = Vec::new();
    let mut encoder = png::Encoder::new(&mut output, side(1)?, side(0)?);
    encoder.set_color(colour);
    let written = encoder.write_header().and_then(|mut writer| {
        writer.write_image_data(&pixels)?;
        writer.finish()
    });
    written.map(|()| output).map_err(|error| error.to_string())
}

fn greys(value: &Value) -> Vec<u8> {
    let numbers = || value.scalars().map(|scalar| scalar.as_float());
    let finite = || numbers().filter(|number| number.is_finite());
    let least = finite().fold(f64::INFINITY, f64::min);
    let greatest = finite().fold(f64::NEG_INFINITY, f64::max);
    // The cast saturates, and makes NaN black.
    numbers().map(|number| ((number - least) / (greatest - least) * 255.0).round() as u8).collect()
}
