//! Converts between values and the leaves that callers see.
//!
//! They differ only in sums, whose slots callers share between signed and unsigned integers.

use kenaz_base::{EntryStructure, EntryType, PrimType, Scalar};
use kenaz_ir::{Atom, Builder};

use crate::value::{Shape, Tree, Value};

/// What each constructor that uses a slot keeps there.
type Users = Vec<(usize, Atom)>;

/// The shape of a type, with every size unknown.
pub fn erased(ty: &EntryType) -> Shape {
    match &ty.structure {
        EntryStructure::Prim(ty) => Shape::scalar(*ty),
        EntryStructure::Array(row) => Shape::of_array(None, &erased(row)),
        EntryStructure::Record(fields) => {
            Shape::of_record(fields.iter().map(|(_, ty)| erased(ty)).collect())
        }
        EntryStructure::Sum(constructors) => {
            let payloads =
                constructors.iter().map(|(_, payload)| payload.iter().map(erased).collect());
            Shape::of_sum(&payloads.collect::<Vec<_>>())
        }
    }
}

pub fn pick<T: Copy>(all: &[T], positions: &[usize]) -> Vec<T> {
    positions.iter().map(|&at| all[at]).collect()
}

pub fn import(b: &mut Builder, ty: &EntryType, leaves: &[Atom]) -> Value {
    match &ty.structure {
        EntryStructure::Prim(element) => Tree::Leaf(convert(b, leaves[0], *element)),
        EntryStructure::Array(row) => import(b, row, leaves),
        EntryStructure::Record(fields) if fields.is_empty() => Tree::Leaf(leaves[0]),
        EntryStructure::Record(_) => {
            let fields = ty.fields().into_iter();
            Tree::Record(
                fields.map(|(_, it)| import(b, it.ty, &pick(leaves, &it.leaves))).collect(),
            )
        }
        EntryStructure::Sum(_) => {
            let Tree::Sum(layout, slots) = erased(ty) else { unreachable!("a sum of data") };
            let mut users = vec![Users::new(); slots.len()];
            for (constructor, (_, payload)) in ty.constructors().into_iter().enumerate() {
                for (part, places) in payload.iter().zip(&layout[constructor]) {
                    let value = import(b, part.ty, &pick(leaves, &part.leaves));
                    for (slot, atom) in places.leaves().into_iter().zip(value.leaves()) {
                        users[slot].push((constructor, atom));
                    }
                }
            }
            let tag = convert(b, leaves[0], ty.leaves()[0].element);
            Tree::Sum(layout, fill_slots(b, tag, &users))
        }
    }
}

pub fn export(b: &mut Builder, ty: &EntryType, value: &Value) -> Vec<Atom> {
    match &ty.structure {
        EntryStructure::Array(row) => export(b, row, value),
        EntryStructure::Record(fields) if !fields.is_empty() => {
            fields.iter().zip(value.fields()).flat_map(|((_, ty), it)| export(b, ty, it)).collect()
        }
        EntryStructure::Prim(_) | EntryStructure::Record(_) => vec![value.atom()],
        EntryStructure::Sum(_) => {
            let slots = ty.leaves();
            let mut users = vec![Users::new(); slots.len()];
            for (constructor, (_, payload)) in ty.constructors().into_iter().enumerate() {
                for (part, value) in payload.iter().zip(value.payload(constructor)) {
                    for (&slot, atom) in part.leaves.iter().zip(export(b, part.ty, &value)) {
                        users[slot].push((constructor, convert(b, atom, slots[slot].element)));
                    }
                }
            }
            fill_slots(b, value.atom(), &users)
        }
    }
}

/// The tag, and for each later slot what the tag's constructor keeps there.
fn fill_slots(b: &mut Builder, tag: Atom, users: &[Users]) -> Vec<Atom> {
    let tag_type = b.tables.element(tag);
    let slots = users[1..].iter().map(|users| {
        let first = users[0].1;
        users.iter().filter(|(_, atom)| *atom != first).fold(first, |rest, &(constructor, atom)| {
            elementwise(b, &[tag, atom, rest], &|b, at| {
                let chosen = b.eq(at[0], Scalar::from_bits(tag_type, constructor as u64));
                b.select(chosen, at[1], at[2])
            })
        })
    });
    [tag].into_iter().chain(slots).collect()
}

fn convert(b: &mut Builder, leaf: Atom, to: PrimType) -> Atom {
    if b.tables.element(leaf) == to {
        return leaf;
    }
    elementwise(b, &[leaf], &|b, at| b.convert(at[0], to))
}

/// The operands have one shape.
fn elementwise(
    b: &mut Builder,
    operands: &[Atom],
    compute: &dyn Fn(&mut Builder, &[Atom]) -> Atom,
) -> Atom {
    let Some(&size) = b.tables.shape(operands[0]).first() else { return compute(b, operands) };
    let rows = b.tabulate(size, |b, index| {
        let rows: Vec<Atom> =
            operands.iter().map(|array| b.index(array.array(), &[index]).into()).collect();
        vec![elementwise(b, &rows, compute)]
    });
    rows[0].into()
}
