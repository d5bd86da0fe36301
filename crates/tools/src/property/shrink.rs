//! The values that are one step simpler than a given one.

use std::iter::{empty, successors};

use kenaz_base::Scalar;

use crate::server::Term;

/// The boldest steps come first.
pub(super) fn smaller(term: &Term) -> Box<dyn Iterator<Item = Term> + '_> {
    match term {
        Term::Data(value) => {
            Box::new(towards_zero(value.get(0)).into_iter().map(|it| Term::Data(it.into())))
        }
        Term::Array { shape, element, items } => {
            let shorter = (0..shape.len()).flat_map(move |axis| {
                let counts = successors(Some(shape[axis]), |count| Some(count / 2));
                counts.take_while(|&count| count > 0).flat_map(move |count| {
                    (0..=shape[axis] - count).step_by(count).map(move |start| {
                        let stride: usize = shape[axis + 1..].iter().product();
                        let is_cut = |at: usize| {
                            (start..start + count).contains(&(at / stride % shape[axis]))
                        };
                        let kept = items.iter().enumerate().filter(|&(at, _)| !is_cut(at));
                        let items = kept.map(|(_, item)| item.clone()).collect();
                        let mut shape = shape.clone();
                        shape[axis] -= count;
                        Term::Array { shape, element: element.clone(), items }
                    })
                })
            });
            let rebuild =
                |items| Term::Array { shape: shape.clone(), element: element.clone(), items };
            Box::new(shorter.chain(with_one_smaller(items.iter().collect()).map(rebuild)))
        }
        Term::Record(fields) => {
            let rebuild =
                |parts| Term::Record(fields.iter().map(|it| it.0.clone()).zip(parts).collect());
            Box::new(with_one_smaller(fields.iter().map(|it| &it.1).collect()).map(rebuild))
        }
        Term::Variant(name, payload) => {
            let rebuild = |payload| Term::Variant(name.clone(), payload);
            Box::new(with_one_smaller(payload.iter().collect()).map(rebuild))
        }
        Term::Literal(_) | Term::Stored { .. } => Box::new(empty()),
    }
}

fn with_one_smaller(parts: Vec<&Term>) -> impl Iterator<Item = Vec<Term>> {
    (0..parts.len()).flat_map(move |at| {
        let parts = parts.clone();
        smaller(parts[at]).map(move |part| {
            let mut changed: Vec<Term> = parts.iter().copied().cloned().collect();
            changed[at] = part;
            changed
        })
    })
}

/// Zero, and then numbers ever closer to this one. A float first loses its fraction.
fn towards_zero(scalar: Scalar) -> Vec<Scalar> {
    let ty = scalar.ty();
    let whole = if ty.is_float() { scalar.as_float() as i128 } else { scalar.as_int() };
    let steps = successors(Some(whole), |&step| (step != 0).then_some(step / 2));
    steps.map(|step| Scalar::from_int(ty, whole - step)).filter(|&it| it != scalar).collect()
}
