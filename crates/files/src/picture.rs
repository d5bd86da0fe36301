//! Arrays as PNG pictures. docs/data.md tells which type stands for which pixels.

use std::io::Cursor;

use kenaz_base::{PrimType, Scalar};
use kenaz_data::{Value, ValueType};
use png::{BitDepth, ColorType, Transformations};

/// No compressed stream grows by more.
const MAX_EXPANSION: usize = 1032;

pub(crate) fn read(file: &[u8], wanted: ValueType) -> Result<Value, String> {
    let ValueType { element, rank } = wanted;
    let white = match element {
        PrimType::U16 => 65535.0,
        PrimType::I8 => return Err("a pixel does not fit in an i8".into()),
        _ if element.is_integer() => 255.0,
        _ => 1.0,
    };
    let level = |share: f64| {
        Scalar::from_float(
            element,
            if element.is_float() { share } else { (share * white).round() },
        )
    };
    let (mut shape, colours) = decode(file).map_err(|why| format!("it is no sound PNG: {why}"))?;
    Ok(match (element, rank) {
        (PrimType::U32, 2) => {
            let pack = |word: u64, share: f64| word << 8 | (share * 255.0).round() as u64;
            let words = colours.map(|colour| colour.into_iter().fold(0, pack));
            Value::from_scalars(element, shape, words.map(|word| Scalar::from_bits(element, word)))
        }
        (_, 2) => Value::from_scalars(element, shape, colours.map(brightness).map(level)),
        (_, 3) => {
            shape.push(3);
            Value::from_scalars(element, shape, colours.flatten().map(level))
        }
        _ => return Err("a picture is a [h][w] or a [h][w][3]".into()),
    })
}

/// The height and width, and each pixel's red, green and blue from 0 to 1.
fn decode(file: &[u8]) -> Result<(Vec<usize>, impl Iterator<Item = [f64; 3]>), String> {
    let mut decoder = png::Decoder::new(Cursor::new(file));
    decoder.set_transformations(Transformations::EXPAND);
    let mut reader = decoder.read_info().map_err(|error| error.to_string())?;
    let size = reader.output_buffer_size();
    let size = size.filter(|_| reader.info().raw_bytes() / MAX_EXPANSION <= file.len());
    let mut samples = vec![0; size.ok_or("it is too short for the size that it states")?];
    let frame = reader.next_frame(&mut samples).map_err(|error| error.to_string())?;
    let (height, width) = (frame.height as usize, frame.width as usize);
    let sample = move |at: usize| match frame.bit_depth {
        BitDepth::Sixteen => f64::from(u16::from_be_bytes(samples.as_chunks().0[at])) / 65535.0,
        _ => f64::from(samples[at]) / 255.0,
    };
    let channels = frame.color_type.samples();
    let offsets = if channels < 3 { [0; 3] } else { [0, 1, 2] };
    let colour = move |pixel| offsets.map(|offset| sample(pixel * channels + offset));
    Ok((vec![height, width], (0..height * width).map(colour)))
}

/// By the weights of ITU-R BT.601, and exact for grey.
fn brightness([red, green, blue]: [f64; 3]) -> f64 {
    green + 0.299 * (red - green) + 0.114 * (blue - green)
}

pub(crate) fn write(value: &Value) -> Result<Vec<u8>, String> {
    let (colour, pixels) = match (value.element(), value.shape()) {
        (PrimType::U8, [_, _, 3]) => (ColorType::Rgb, value.bytes().to_vec()),
        (PrimType::U8, [_, _]) => (ColorType::Grayscale, value.bytes().to_vec()),
        (PrimType::U32, [_, _]) => {
            let words = value.bytes().as_chunks().0.iter();
            (ColorType::Rgb, words.flat_map(|&[blue, green, red, _]| [red, green, blue]).collect())
        }
        (element, [_, _, 3]) if element.is_float() => {
            let bytes = value.scalars().map(|share| (share.as_float() * 255.0).round() as u8);
            (ColorType::Rgb, bytes.collect())
        }
        (_, [_, _]) => (ColorType::Grayscale, greys(value)),
        _ => {
            let found = value.sized_type();
            return Err(format!(
                "a picture must be a matrix, or a [h][w][3] of u8 or floats, but this is {found}"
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
