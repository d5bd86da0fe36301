//! Random values of any type whose structure can be seen.

use fastrand::Rng;
use kenaz_base::{PrimType, Scalar};
use kenaz_driver::Error;

use crate::random::Bounds;
use crate::server::{Kind, Term, Type};

/// Its arrays have up to about `size` elements.
///
/// A server does not tell which sizes must be equal, so all at one depth of nesting are.
pub(super) fn value(ty: &Type, size: usize, random: &mut Rng) -> Result<Term, Error> {
    let depth = depth(ty);
    let longest = (size as f64).powf(1.0 / depth.max(1) as f64).ceil() as usize;
    let lengths: Vec<usize> = (0..depth).map(|_| random.usize(..=longest)).collect();
    term(ty, &lengths, random)
}

fn depth(ty: &Type) -> usize {
    match &ty.kind {
        Kind::Plain(plain) => plain.rank,
        Kind::Array { rank, element } => rank + depth(element),
        Kind::Record(fields) => fields.iter().map(|(_, ty)| depth(ty)).max().unwrap_or(0),
        Kind::Sum(variants) => variants.iter().flat_map(|it| &it.1).map(depth).max().unwrap_or(0),
        Kind::Abstract => 0,
    }
}

fn term(ty: &Type, lengths: &[usize], random: &mut Rng) -> Result<Term, Error> {
    let array = |rank, element: &str, item: &mut dyn FnMut() -> Result<Term, Error>| {
        let shape = lengths[..rank].to_vec();
        let items = (0..shape.iter().product()).map(|_: usize| item()).collect::<Result<_, _>>()?;
        Ok(Term::Array { shape, element: element.into(), items })
    };
    match &ty.kind {
        Kind::Plain(plain) => {
            let mut item = || Ok(Term::Data(scalar(plain.element, random).into()));
            if plain.rank == 0 {
                item()
            } else {
                array(plain.rank, plain.element.name(), &mut item)
            }
        }
        Kind::Array { rank, element } => {
            array(*rank, &element.name, &mut || term(element, &lengths[*rank..], random))
        }
        Kind::Record(fields) => {
            let fields =
                fields.iter().map(|(name, ty)| Ok((name.clone(), term(ty, lengths, random)?)));
            fields.collect::<Result<_, _>>().map(Term::Record)
        }
        Kind::Sum(variants) => {
            let (name, types) = &variants[random.usize(..variants.len())];
            let payload = types.iter().map(|ty| term(ty, lengths, random));
            Ok(Term::Variant(name.clone(), payload.collect::<Result<_, _>>()?))
        }
        Kind::Abstract => Err(Error::Input(format!(
            "Cannot make values of the abstract type {}. Give #[prop(gen(ENTRY))].",
            ty.name
        ))),
    }
}

/// Half are small whole numbers, so that zeros and equal elements occur. Floats are finite.
fn scalar(ty: PrimType, random: &mut Rng) -> Scalar {
    if ty.is_numeric() && random.bool() {
        let least = if ty.is_unsigned() { 0 } else { -8 };
        return Scalar::from_int(ty, random.i128(least..=8));
    }
    if ty.is_float() {
        return Scalar::from_float(ty, (2.0 * random.f64() - 1.0) * 2f64.powi(random.i32(-8..=12)));
    }
    Bounds::usual(ty).draw(random)
}
