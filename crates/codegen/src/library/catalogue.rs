//! Every type that callers of a program can meet, each once, with its names in Futhark and in C.

use kenaz_base::{EntryStructure, EntryType, Leaf, Part, PrimType, Signature};

use super::{Abi, names};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Primitive,
    Array,
    Record,
    Sum,
}

/// A position in [`Catalogue::types`].
pub type TypeId = usize;

/// What modules hide is not hidden here: Futhark's API shows it.
pub struct Type {
    pub name: String,
    /// What follows `futhark_` in the name of its structure. A primitive has none.
    pub c_name: String,
    pub kind: Kind,
    pub rank: usize,
    /// What lies within all of an array's dimensions. Any other type is its own.
    pub element: TypeId,
    pub leaves: Vec<Leaf>,
    /// A record has one, and so has an array of records, whose members are arrays.
    pub variants: Vec<Variant>,
    /// Tells it from another type of the same name.
    skeleton: String,
}

pub struct Variant {
    pub name: String,
    pub members: Vec<Member>,
}

pub struct Member {
    pub name: String,
    pub ty: TypeId,
    pub leaves: Vec<usize>,
}

pub struct Entry<'a> {
    pub signature: &'a Signature,
    pub params: Vec<TypeId>,
    pub result: TypeId,
    /// Whether Futhark 0.25 has an output for each field of the result.
    pub splits: bool,
    pub tuning_parameters: Vec<&'a str>,
}

pub struct Catalogue<'a> {
    pub abi: Abi,
    pub types: Vec<Type>,
    pub entries: Vec<Entry<'a>>,
}

impl<'a> Catalogue<'a> {
    pub fn new(signatures: &'a [Signature], tuning: &'a [(String, String)], abi: Abi) -> Self {
        let mut catalogue = Catalogue { abi, types: Vec::new(), entries: Vec::new() };
        for element in PrimType::NAMED {
            catalogue.add(&EntryType::plain(element, 0));
        }
        let owner = |name: &str| {
            let (prefix, _) = name.split_once('.')?;
            signatures.iter().position(|entry| entry.name == prefix)
        };
        for (number, signature) in signatures.iter().enumerate() {
            let params = signature.params.iter().map(|param| catalogue.add(&param.ty)).collect();
            let result = catalogue.add(&signature.result);
            let splits = signature.result.is_tuple() && signature.result.name.starts_with('(');
            let tuning = tuning.iter().map(|(name, _)| name.as_str());
            let tuning_parameters =
                tuning.filter(|name| owner(name).is_none_or(|owner| owner == number)).collect();
            catalogue.entries.push(Entry { signature, params, result, splits, tuning_parameters });
        }
        catalogue
    }

    /// What an entry point's C function gives.
    pub fn outputs(&self, entry: &Entry) -> Vec<TypeId> {
        match self.splits(entry) {
            true => self.types[entry.result].variants[0].members.iter().map(|it| it.ty).collect(),
            false => vec![entry.result],
        }
    }

    pub fn splits(&self, entry: &Entry) -> bool {
        entry.splits && self.abi == Abi::V0_25
    }

    pub fn is_opaque(&self, ty: &Type) -> bool {
        self.types[ty.element].kind != Kind::Primitive
    }

    /// The types that the C API has structures for. A tuple that only ever is split has none.
    pub fn structures(&self) -> impl Iterator<Item = (TypeId, &Type)> {
        let mut wanted = vec![false; self.types.len()];
        for entry in &self.entries {
            entry.params.iter().chain(&self.outputs(entry)).for_each(|&ty| wanted[ty] = true);
        }
        for (id, ty) in self.types.iter().enumerate().rev() {
            if wanted[id] {
                let members = ty.variants.iter().flat_map(|variant| &variant.members);
                members.map(|it| it.ty).chain([ty.element]).for_each(|part| wanted[part] = true);
            }
        }
        let types = self.types.iter().enumerate();
        types.filter(move |(id, ty)| wanted[*id] && ty.kind != Kind::Primitive)
    }

    /// A type's parts come before it.
    fn add(&mut self, ty: &EntryType) -> TypeId {
        let (element, rank) = ty.element();
        let skeleton = skeleton(ty);
        let is_plain = matches!(element.structure, EntryStructure::Prim(_));
        let mut name = if is_plain { skeleton.clone() } else { ty.name.clone() };
        while let Some(found) = self.types.iter().position(|other| other.name == name) {
            if self.types[found].skeleton == skeleton {
                return found;
            }
            name.push('\'');
        }
        let inner = (rank > 0).then(|| self.add(element));
        let (kind, variants) = match &element.structure {
            EntryStructure::Record(fields) if rank > 0 && !fields.is_empty() => {
                (Kind::Array, vec![self.variant("", element.fields(), rank)])
            }
            _ if rank > 0 => (Kind::Array, Vec::new()),
            EntryStructure::Record(_) => (Kind::Record, vec![self.variant("", ty.fields(), 0)]),
            EntryStructure::Sum(_) => {
                let variants = ty.constructors().into_iter().map(|(name, payload)| {
                    self.variant(name, payload.into_iter().map(|part| ("", part)).collect(), 0)
                });
                (Kind::Sum, variants.collect())
            }
            _ => (Kind::Primitive, Vec::new()),
        };
        // A part may have taken the name, as in `type t = {x: t}` with an earlier `t`.
        while self.types.iter().any(|other| other.name == name) {
            name.push('\'');
        }
        let c_name = match (is_plain, rank) {
            (true, 0) => String::new(),
            (true, _) => format!("{}_{rank}d", self::skeleton(element)),
            _ => names::opaque(ty, &name, |wish| self.types.iter().all(|it| it.c_name != wish)),
        };
        let (id, leaves) = (self.types.len(), ty.leaves());
        let element = inner.unwrap_or(id);
        self.types.push(Type { name, c_name, kind, rank, element, leaves, variants, skeleton });
        id
    }

    fn variant(&mut self, name: &str, parts: Vec<(&str, Part)>, rank: usize) -> Variant {
        let members = parts.into_iter().map(|(name, Part { ty, leaves })| Member {
            name: name.to_string(),
            ty: self.add(&ty.clone().array(rank)),
            leaves,
        });
        Variant { name: name.to_string(), members: members.collect() }
    }
}

/// The structure of a type, without the names of any types.
fn skeleton(ty: &EntryType) -> String {
    match &ty.structure {
        EntryStructure::Prim(element) => element.to_string(),
        EntryStructure::Array(row) => format!("[]{}", skeleton(row)),
        EntryStructure::Record(fields) => {
            let fields = fields.iter().map(|(name, ty)| format!("{name}:{},", skeleton(ty)));
            format!("{{{}}}", fields.collect::<String>())
        }
        EntryStructure::Sum(constructors) => {
            let constructors = constructors.iter().map(|(name, payload)| {
                format!("#{name} {}", payload.iter().map(skeleton).collect::<Vec<_>>().join(" "))
            });
            format!("({})", constructors.collect::<String>())
        }
    }
}
