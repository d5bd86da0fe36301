//! Random values of a given type.

use std::fmt;

use fastrand::Rng;
use kenaz_base::{PrimType, Scalar};
use kenaz_data::{Reader, Value, ValueType, byte_count};
use kenaz_driver::Error;

use crate::cursor::Cursor;

/// What `dataset -g` and `random input` take.
#[derive(Clone)]
pub enum Recipe {
    Random { shape: Vec<usize>, element: PrimType },
    Constant(Value),
}

/// The least and the greatest value to draw.
#[derive(Clone, Copy)]
pub(crate) struct Bounds(Scalar, Scalar);

impl Recipe {
    pub(crate) fn parse(text: &str) -> Result<Recipe, String> {
        let element = PrimType::from_name(text.rsplit(']').next().unwrap_or(text).trim());
        let Some(element) = element else {
            return match kenaz_data::read_all(text.as_bytes()).as_deref() {
                Ok([value]) => Ok(Recipe::Constant(value.clone())),
                _ => Err(format!("`{text}` is neither a type such as [10]f32, nor a value")),
            };
        };
        let size = |part: &str| part.trim().strip_prefix('[')?.trim().replace('_', "").parse().ok();
        let shape = text.split(']').take(text.matches(']').count()).map(size);
        let shape = shape.collect::<Option<_>>();
        let shape = shape.ok_or_else(|| format!("`{text}` needs a number for each size"))?;
        Ok(Recipe::Random { shape, element })
    }

    pub(crate) fn parse_all(text: &str) -> Result<Vec<Recipe>, String> {
        let (mut cursor, mut recipes) = (Cursor::new(text), Vec::new());
        while !cursor.rest().is_empty() {
            let mut word = String::new();
            while word.is_empty() || (word.ends_with(']') && !cursor.rest().is_empty()) {
                word += cursor.take_while(|letter| !letter.is_whitespace());
            }
            recipes.push(Recipe::parse(&word)?);
        }
        Ok(recipes)
    }

    /// The last of `bounds` that has the element's type applies.
    pub(crate) fn generate(&self, bounds: &[Bounds], random: &mut Rng) -> Result<Value, Error> {
        let (shape, element) = match self {
            Recipe::Constant(value) => return Ok(value.clone()),
            Recipe::Random { shape, element } => (shape, *element),
        };
        let given = bounds.iter().rev().find(|bounds| bounds.0.ty() == element);
        let bounds = given.copied().unwrap_or_else(|| Bounds::usual(element));
        let width = element.bytes();
        let mut bytes = Vec::new();
        let length =
            byte_count(element, shape).filter(|&length| bytes.try_reserve_exact(length).is_ok());
        let length =
            length.ok_or_else(|| Error::Input(format!("{self} does not fit in memory.")))?;
        for _ in 0..length / width {
            bytes.extend_from_slice(&bounds.draw(random).bits().to_le_bytes()[..width]);
        }
        Ok(Value::from_bytes(element, shape.clone(), bytes))
    }
}

impl fmt::Display for Recipe {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Recipe::Constant(value) => write!(f, "{value}"),
            Recipe::Random { shape, element } => {
                shape.iter().try_for_each(|size| write!(f, "[{size}]"))?;
                write!(f, "{element}")
            }
        }
    }
}

impl Bounds {
    /// The whole range of an integer type, and 0 to 1 for the others.
    pub fn usual(ty: PrimType) -> Bounds {
        let (least, greatest) = match ty {
            _ if ty.is_signed() => (-1 << (ty.bits() - 1), (1 << (ty.bits() - 1)) - 1),
            _ if ty.is_unsigned() => (0, (1 << ty.bits()) - 1),
            _ => (0, 1),
        };
        Bounds(Scalar::from_int(ty, least), Scalar::from_int(ty, greatest))
    }

    /// From `MIN:MAX`.
    pub fn parse(text: &str, element: PrimType) -> Result<Bounds, String> {
        let (least, greatest) = text.split_once(':').ok_or("expected MIN:MAX")?;
        let [least, greatest] = [least, greatest].map(|word| read_scalar(word, element));
        let (least, greatest) = (least?, greatest?);
        let is_in_order = match element.is_float() {
            true => (0.0..f64::INFINITY).contains(&(greatest.as_float() - least.as_float())),
            false => least.as_int() <= greatest.as_int(),
        };
        if !is_in_order {
            return Err("the range must be finite, with its least value first".into());
        }
        Ok(Bounds(least, greatest))
    }

    pub fn draw(self, random: &mut Rng) -> Scalar {
        let (Bounds(least, greatest), ty) = (self, self.0.ty());
        if ty.is_float() {
            let (least, greatest) = (least.as_float(), greatest.as_float());
            return Scalar::from_float(ty, greatest.min(least + random.f64() * (greatest - least)));
        }
        let offset = random.u64(..=greatest.bits().wrapping_sub(least.bits()));
        Scalar::from_bits(ty, least.bits().wrapping_add(offset))
    }
}

pub(crate) fn read_scalar(word: &str, element: PrimType) -> Result<Scalar, String> {
    let mut reader = Reader::new(word.as_bytes());
    let value = reader.read(ValueType { element, rank: 0 });
    value.and_then(|value| reader.finish().map(|()| value.get(0))).map_err(|fault| fault.message)
}

/// The values of a `random input`, which are the same each time, in the binary format.
pub(crate) fn case_input(recipes: &[Recipe]) -> Result<Vec<u8>, Error> {
    let (mut random, mut bytes) = (Rng::with_seed(1), Vec::new());
    for recipe in recipes {
        bytes.append(&mut recipe.generate(&[], &mut random)?.to_binary());
    }
    Ok(bytes)
}
