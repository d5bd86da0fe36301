//! Entry points as their callers see them.
//!
//! A value crosses the boundary as its *leaves*: scalars, and arrays of scalars. A record is the
//! leaves of its fields, and an array is those of its row, each with one more dimension. `()` is one
//! leaf of no bytes. A sum is a tag and then slots for the payloads. This is also how Futhark stores
//! a value.

use serde::{Deserialize, Serialize};

use crate::PrimType;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signature {
    pub name: String,
    /// The text of its `-- |` comment, or nothing.
    pub doc: String,
    /// Without their brackets: `prop(size(3))`.
    pub attributes: Vec<String>,
    pub params: Vec<EntryParam>,
    pub result: EntryType,
    /// Whether all of the result is declared to share no storage with an argument.
    pub result_unique: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EntryParam {
    pub name: String,
    pub ty: EntryType,
    pub consumed: bool,
}

/// A type without its sizes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EntryType {
    /// As the program wrote it, without sizes or `*`; or else as it prints: `[](i32, bool)`.
    pub name: String,
    /// Whether a module hides `structure`.
    pub is_abstract: bool,
    pub structure: EntryStructure,
}

/// Fields and constructors are sorted by name, and a tuple's fields, `0`, `1` and so on, by number.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum EntryStructure {
    Prim(PrimType),
    Array(Box<EntryType>),
    Record(Vec<(String, EntryType)>),
    Sum(Vec<(String, Vec<EntryType>)>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Leaf {
    pub element: PrimType,
    pub rank: usize,
    pub role: Role,
}

/// What a leaf is to the outermost sum around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Plain,
    /// Its bits are the position of the constructor.
    Tag {
        constructors: usize,
    },
    /// Constructors share their scalar slots, even where signedness differs: a part then takes the
    /// slot's bits. An array has a slot of its own, with its type's sizes even when it is not in use.
    Slot,
}

/// A field of a record, or one value of a constructor's payload.
#[derive(Clone, Debug)]
pub struct Part<'a> {
    pub ty: &'a EntryType,
    /// The position of each of its leaves among those of the whole.
    pub leaves: Vec<usize>,
}

/// One of the values that an executable reads or prints, for which a tuple is its components.
#[derive(Clone, Copy, Debug)]
pub struct Component<'a> {
    /// That of the parameter that this is, or is a part of.
    pub name: &'a str,
    pub ty: &'a EntryType,
    pub consumed: bool,
}

impl Signature {
    /// What the entry point's function takes.
    pub fn param_leaves(&self) -> Vec<Leaf> {
        self.params.iter().flat_map(|param| param.ty.leaves()).collect()
    }

    pub fn param_components(&self) -> Vec<Component<'_>> {
        self.params.iter().flat_map(|it| it.ty.components(&it.name, it.consumed)).collect()
    }

    pub fn result_components(&self) -> Vec<Component<'_>> {
        self.result.components("result", false)
    }
}

impl EntryType {
    /// A scalar, or an array of them.
    pub fn plain(element: PrimType, rank: usize) -> EntryType {
        let structure = EntryStructure::Prim(element);
        EntryType { name: element.to_string(), is_abstract: false, structure }.array(rank)
    }

    pub fn tuple(parts: Vec<EntryType>) -> EntryType {
        let names: Vec<&str> = parts.iter().map(|part| part.name.as_str()).collect();
        let name = format!("({})", names.join(", "));
        let fields = parts.into_iter().enumerate().map(|(at, part)| (at.to_string(), part));
        EntryType { name, is_abstract: false, structure: EntryStructure::Record(fields.collect()) }
    }

    /// This type within `rank` more dimensions.
    pub fn array(self, rank: usize) -> EntryType {
        (0..rank).fold(self, |row, _| {
            let name = match row.name.starts_with('#') {
                true => format!("[]({})", row.name),
                false => format!("[]{}", row.name),
            };
            EntryType { name, is_abstract: false, structure: EntryStructure::Array(row.into()) }
        })
    }

    /// What lies within all its outer dimensions, and their number.
    pub fn element(&self) -> (&EntryType, usize) {
        let EntryStructure::Array(row) = &self.structure else { return (self, 0) };
        let (element, rank) = row.element();
        (element, rank + 1)
    }

    /// The element type and rank of a scalar or an array of them that no module hides. Only these
    /// have a text form.
    pub fn as_plain(&self) -> Option<(PrimType, usize)> {
        match &self.structure {
            _ if self.is_abstract => None,
            EntryStructure::Prim(element) => Some((*element, 0)),
            EntryStructure::Array(row) => row.as_plain().map(|(element, rank)| (element, rank + 1)),
            EntryStructure::Record(_) | EntryStructure::Sum(_) => None,
        }
    }

    /// `()` is one too.
    pub fn is_tuple(&self) -> bool {
        matches!(&self.structure, EntryStructure::Record(fields)
            if fields.iter().enumerate().all(|(at, (name, _))| *name == at.to_string()))
    }

    pub fn is_unit(&self) -> bool {
        matches!(&self.structure, EntryStructure::Record(fields) if fields.is_empty())
    }

    pub fn leaves(&self) -> Vec<Leaf> {
        let scalar = |element| vec![Leaf { element, rank: 0, role: Role::Plain }];
        match &self.structure {
            EntryStructure::Prim(element) => scalar(*element),
            EntryStructure::Array(row) => {
                row.leaves().into_iter().map(|leaf| Leaf { rank: leaf.rank + 1, ..leaf }).collect()
            }
            EntryStructure::Record(fields) if fields.is_empty() => scalar(PrimType::Unit),
            EntryStructure::Record(fields) => fields.iter().flat_map(|it| it.1.leaves()).collect(),
            EntryStructure::Sum(constructors) => lay_out(constructors).0,
        }
    }

    /// A record's fields. Any other type has none.
    pub fn fields(&self) -> Vec<(&str, Part<'_>)> {
        let EntryStructure::Record(fields) = &self.structure else { return Vec::new() };
        let mut next = 0;
        let placed = fields.iter().map(|(name, ty)| {
            let first = next;
            next += ty.leaves().len();
            (name.as_str(), Part { ty, leaves: (first..next).collect() })
        });
        placed.collect()
    }

    /// A sum's constructors, in the order of their tags. The tag is leaf 0. Any other type has none.
    pub fn constructors(&self) -> Vec<(&str, Vec<Part<'_>>)> {
        let EntryStructure::Sum(constructors) = &self.structure else { return Vec::new() };
        constructors.iter().map(|(name, _)| name.as_str()).zip(lay_out(constructors).1).collect()
    }

    /// In order, their leaves are this type's. A `()` is among them, and is neither read nor printed.
    fn components<'a>(&'a self, name: &'a str, consumed: bool) -> Vec<Component<'a>> {
        match &self.structure {
            EntryStructure::Record(fields) if self.is_split() => {
                fields.iter().flat_map(|(_, field)| field.components(name, consumed)).collect()
            }
            _ => vec![Component { name, ty: self, consumed }],
        }
    }

    fn is_split(&self) -> bool {
        self.is_tuple() && !self.is_unit() && !self.is_abstract
    }
}

impl Component<'_> {
    /// Whether it is a `()`, which takes no input and gives no output.
    pub fn is_silent(&self) -> bool {
        self.ty.is_unit() && !self.ty.is_abstract
    }
}

fn lay_out(constructors: &[(String, Vec<EntryType>)]) -> (Vec<Leaf>, Vec<Vec<Part<'_>>>) {
    let element = if constructors.len() <= 1 << 8 { PrimType::I8 } else { PrimType::I32 };
    let role = Role::Tag { constructors: constructors.len() };
    let (mut slots, mut payloads) = (vec![Leaf { element, rank: 0, role }], Vec::new());
    for (_, payload) in constructors {
        let mut taken = vec![0];
        let mut slot_for = |leaf: Leaf| {
            let fits = |slot: &Leaf| {
                slot.rank + leaf.rank == 0 && slot.element.signed() == leaf.element.signed()
            };
            let shared = (0..slots.len()).find(|at| fits(&slots[*at]) && !taken.contains(at));
            taken.push(shared.unwrap_or(slots.len()));
            slots.extend(shared.is_none().then_some(Leaf { role: Role::Slot, ..leaf }));
            taken[taken.len() - 1]
        };
        let parts = payload
            .iter()
            .map(|ty| Part { ty, leaves: ty.leaves().into_iter().map(&mut slot_for).collect() });
        payloads.push(parts.collect());
    }
    (slots, payloads)
}
