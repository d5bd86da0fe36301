//! The types of generated expressions.

use std::fmt;

use kenaz_base::PrimType;

/// A variable or a constant, and the most that it can be.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Size {
    pub name: String,
    pub bound: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    Prim(PrimType),
    Array(Size, Box<Type>),
    Pair(Box<[Type; 2]>),
    /// `{a: _, b: _}`
    Record(Box<[Type; 2]>),
    /// `#none | #one _ | #two _ _`, where `#one` holds the first of the two.
    Sum(Box<[Type; 2]>),
}

pub(crate) const BOOL: Type = Type::Prim(PrimType::Bool);
pub(crate) const I64: Type = Type::Prim(PrimType::I64);

impl Size {
    pub fn constant(value: u64) -> Size {
        Size { name: format!("{value}"), bound: value }
    }

    pub fn is_constant(&self) -> bool {
        self.name.parse::<u64>().is_ok()
    }

    /// As an expression whose type needs no context.
    pub fn value(&self) -> String {
        if self.is_constant() { format!("{self}i64") } else { self.name.clone() }
    }
}

impl Type {
    pub fn array(size: &Size, row: &Type) -> Type {
        Type::Array(size.clone(), Box::new(row.clone()))
    }

    pub fn as_prim(&self) -> Option<PrimType> {
        if let Type::Prim(ty) = self { Some(*ty) } else { None }
    }

    pub fn as_array(&self) -> Option<(&Size, &Type)> {
        if let Type::Array(size, row) = self { Some((size, row)) } else { None }
    }

    /// The most scalars that a value can hold, counting an empty dimension as 1.
    pub fn weight(&self) -> u64 {
        match self {
            Type::Prim(_) => 1,
            Type::Array(size, row) => size.bound.max(1) * row.weight(),
            Type::Pair(parts) | Type::Record(parts) | Type::Sum(parts) => {
                parts.iter().map(Type::weight).sum()
            }
        }
    }

    /// The element type and the sizes, if an executable can read and print it.
    pub fn as_data(&self) -> Option<(PrimType, Vec<&Size>)> {
        let Some((size, row)) = self.as_array() else { return Some((self.as_prim()?, Vec::new())) };
        let (element, mut sizes) = row.as_data()?;
        sizes.insert(0, size);
        Some((element, sizes))
    }

    /// The simplest expression of this type, as an atom.
    pub fn zero(&self) -> String {
        match self {
            Type::Prim(PrimType::Bool) => "false".to_string(),
            Type::Prim(ty) => format!("0{ty}"),
            Type::Array(size, row) => format!("(replicate {size} {})", row.zero()),
            Type::Pair(parts) => format!("({}, {})", parts[0].zero(), parts[1].zero()),
            Type::Record(parts) => format!("{{a = {}, b = {}}}", parts[0].zero(), parts[1].zero()),
            Type::Sum(_) => format!("(#none : {self})"),
        }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.name)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Prim(ty) => write!(f, "{ty}"),
            Type::Array(size, row) => write!(f, "[{size}]{row}"),
            Type::Pair(parts) => write!(f, "({}, {})", parts[0], parts[1]),
            Type::Record(parts) => write!(f, "{{a: {}, b: {}}}", parts[0], parts[1]),
            Type::Sum(parts) => {
                write!(f, "(#none | #one ({0}) | #two ({0}) ({1}))", parts[0], parts[1])
            }
        }
    }
}
