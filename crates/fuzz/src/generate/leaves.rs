//! Expressions that apply no further rule: literals, and what can be had from a variable.

use kenaz_base::PrimType;

use super::{FLOAT_LIMIT, Generator, Scope};
use crate::case::random_scalar;
use crate::node::Node;
use crate::types::{I64, Type};

impl Generator {
    /// Prefers a variable that nothing reads yet, since dead code tests little.
    pub(super) fn leaf(&mut self, scope: &Scope, ty: &Type) -> Node {
        let unread = scope.variables.iter().filter(|(name, _)| !self.read.contains(name));
        let unread = self.pick_recent(unread.collect());
        let exact =
            self.pick_recent(scope.variables.iter().filter(|(_, other)| other == ty).collect());
        let any = self.pick_recent(scope.variables.iter().collect());
        let source = unread.or(if self.one_in(3) { any } else { exact.or(any) });
        let Some((name, source)) = source.filter(|_| unread.is_some() || !self.one_in(6)) else {
            return match ty {
                Type::Prim(prim) => Node::leaf(ty, self.literal(*prim)),
                _ => self.assemble(scope, ty, Generator::leaf),
            };
        };
        let node = match (source, ty) {
            _ if source == ty => Node::leaf(ty, name),
            (_, Type::Prim(prim)) => Node::leaf(ty, self.scalar_within(scope, name, source, *prim)),
            (Type::Array(size, from), Type::Array(wanted, to)) if size == wanted => {
                let mut inner = scope.repeated(size.bound);
                let row = self.bind(&mut inner, from);
                Node::new(ty, format!("map (\\{row} -> $0) {name}"), [self.leaf(&inner, to)])
            }
            _ => return self.assemble(scope, ty, Generator::leaf),
        };
        self.read.insert(name.clone());
        node
    }

    pub(super) fn literal(&mut self, ty: PrimType) -> String {
        random_scalar(&mut self.rng, ty).to_string()
    }

    /// A value that is not a scalar, from parts that `part` makes.
    pub(super) fn assemble(
        &mut self,
        scope: &Scope,
        ty: &Type,
        part: fn(&mut Self, &Scope, &Type) -> Node,
    ) -> Node {
        let (text, parts) = match ty {
            Type::Prim(_) => return part(self, scope, ty),
            Type::Array(size, row) => {
                let mut inner = scope.repeated(size.bound);
                let index = self.bind(&mut inner, &I64);
                return Node::new(
                    ty,
                    format!("tabulate {size} (\\{index} -> $0)"),
                    [part(self, &inner, row)],
                );
            }
            Type::Pair(parts) => ("$0, $1".to_string(), parts),
            Type::Record(parts) => ("{b = $1, a = $0}".to_string(), parts),
            Type::Sum(parts) => {
                let tag = self.leaf(scope, &I64);
                let text = format!(
                    "(match $2 % 3 case 0 -> #one $0 case 1 -> #two $3 $1 case _ -> #none) : {ty}"
                );
                let scope = Scope { demanded: false, ..scope.clone() };
                let [one, second] = parts.each_ref().map(|ty| part(self, &scope, ty));
                return Node::new(ty, text, [one, second, tag, self.leaf(&scope, &parts[0])]);
            }
        };
        Node::new(ty, text, parts.each_ref().map(|ty| part(self, scope, ty)))
    }

    /// A scalar drawn from somewhere in a value of any type.
    fn scalar_within(&mut self, scope: &Scope, value: &str, ty: &Type, wanted: PrimType) -> String {
        let side = self.rng.usize(..2);
        match ty {
            Type::Prim(from) => convert(value, *from, wanted),
            Type::Pair(parts) => {
                self.scalar_within(scope, &format!("{value}.{side}"), &parts[side], wanted)
            }
            Type::Record(parts) => self.scalar_within(
                scope,
                &format!("{value}.{}", ["a", "b"][side]),
                &parts[side],
                wanted,
            ),
            Type::Sum(parts) => {
                let (part, otherwise) = (self.fresh(), self.literal(wanted));
                let found = self.scalar_within(scope, &part, &parts[side], wanted);
                let constructor = ["#one", "#two _"][side];
                format!(
                    "match {value} case {constructor} {part} -> ({found}) case _ -> {otherwise}"
                )
            }
            Type::Array(size, row) => {
                let indices = scope.variables.iter().filter(|(_, ty)| *ty == I64).collect();
                let index = self.pick_recent(indices).map_or("1i64", |(name, _)| name);
                self.read.insert(index.to_string());
                let index =
                    format!("{index}{}", self.pick(&["", "", "", " + 1", " - 1", " * 2", " / 2"]));
                let (part, otherwise) = (self.fresh(), self.literal(wanted));
                let found = self.scalar_within(scope, &part, row, wanted);
                let (guard, index) = match self.rng.u8(..4) {
                    0 => (format!("{size} > 0i64"), format!("({index}) % {size}")),
                    1 => (
                        format!("{size} > 0i64"),
                        format!("i64.max 0 (i64.min ({size} - 1) ({index}))"),
                    ),
                    _ => (format!("{index} >= 0 && {index} < {size}"), index),
                };
                format!(
                    "if {guard} then (let {part} = {value}[{index}] in {found}) else {otherwise}"
                )
            }
        }
    }
}

/// Converts an atom, keeping floats small and never giving an unsigned type a negative one.
pub(super) fn convert(value: &str, from: PrimType, to: PrimType) -> String {
    match to {
        _ if from == to => value.to_string(),
        PrimType::Bool if from.is_float() => format!("{value} > 0"),
        PrimType::Bool => format!("({value} & 1) == 1"),
        _ if to.is_float() && from.is_integer() => {
            format!("{to}.{from} ({value} %% {FLOAT_LIMIT})")
        }
        _ if to.is_unsigned() && from.is_float() => format!("{to}.{from} ({from}.abs {value})"),
        _ => format!("{to}.{from} {value}"),
    }
}

/// An `i64` that depends on every scalar of a variable, and on its place.
pub(super) fn digest(value: &str, ty: &Type, level: usize) -> String {
    let part = |value: &str, ty| digest(value, ty, level + 1);
    let (x, y) = (format!("x{level}"), format!("y{level}"));
    let both = |first: &str, second: &str, parts: &[Type; 2]| {
        format!(
            "({}) * 3 + ({})",
            digest(first, &parts[0], level + 1),
            digest(second, &parts[1], level + 1)
        )
    };
    match ty {
        Type::Prim(from) => convert(value, *from, PrimType::I64),
        Type::Pair(parts) => both(&format!("{value}.0"), &format!("{value}.1"), parts),
        Type::Record(parts) => both(&format!("{value}.a"), &format!("{value}.b"), parts),
        Type::Sum(parts) => {
            let (one, two) = (part(&x, &parts[0]), both(&x, &y, parts));
            format!(
                "match {value} case #none -> 7i64 case #one {x} -> ({one}) case #two {x} {y} -> {two}"
            )
        }
        Type::Array(_, row) => {
            let row = part(&x, row);
            format!(
                "i64.sum (map2 (\\{x} {y} -> ({row}) * (2 * {y} + 1)) {value} (indices {value}))"
            )
        }
    }
}
