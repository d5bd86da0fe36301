//! Builds statements in the order in which they run.

use kenaz_base::{PrimOp, PrimType};

use crate::{
    Atom, Attributes, Body, Lambda, Op, Operator, Origin, SegOp, Stmt, Substitution, Tables, Type,
    Var, View,
};

pub struct Builder<'a> {
    pub tables: &'a mut Tables,
    pub stmts: Vec<Stmt>,
    /// Given to each new statement, like `attributes`.
    pub origin: Origin,
    pub attributes: Attributes,
}

macro_rules! binary {
    ($($method:ident $op:ident)*) => {$(
        pub fn $method(&mut self, a: impl Into<Atom>, b: impl Into<Atom>) -> Atom {
            let a = a.into();
            self.prim(PrimOp::$op, self.tables.element(a), &[a, b.into()])
        }
    )*};
}

impl<'a> Builder<'a> {
    pub fn new(tables: &'a mut Tables, origin: Origin) -> Self {
        Builder { tables, stmts: Vec::new(), origin, attributes: Attributes::default() }
    }

    pub fn push(&mut self, results: Vec<Var>, op: Op, certs: Vec<Var>) {
        let (origin, attributes) = (self.origin, self.attributes);
        self.stmts.push(Stmt { results, op, certs, origin, attributes });
    }

    pub fn bind(&mut self, ty: Type, op: Op) -> Var {
        self.bind_all([ty], op)[0]
    }

    pub fn bind_all(&mut self, types: impl IntoIterator<Item = Type>, op: Op) -> Vec<Var> {
        let results: Vec<Var> = types.into_iter().map(|ty| self.tables.var(ty)).collect();
        self.push(results.clone(), op, Vec::new());
        results
    }

    /// Collects what `build` makes into a body of its own.
    pub fn body(&mut self, build: impl FnOnce(&mut Self) -> Vec<Atom>) -> Body {
        let outer = std::mem::take(&mut self.stmts);
        let results = build(self);
        Body { stmts: std::mem::replace(&mut self.stmts, outer), results }
    }

    /// Folds constants, and the identities of index arithmetic.
    pub fn prim(&mut self, op: PrimOp, ty: PrimType, args: &[Atom]) -> Atom {
        let constants: Option<Vec<_>> = args.iter().map(|arg| arg.as_const()).collect();
        if let Some(value) = constants.and_then(|constants| op.eval(ty, &constants)) {
            return value.into();
        }
        let (first, last) = (args[0], args[args.len() - 1]);
        let truth = |atom: Atom| atom.as_const().filter(|c| c.ty() == PrimType::Bool);
        match (op, first.as_i64(), last.as_i64()) {
            (PrimOp::Add | PrimOp::Sub, _, Some(0)) | (PrimOp::Mul, _, Some(1)) => return first,
            (PrimOp::Add, Some(0), _) | (PrimOp::Mul, Some(1), _) => return last,
            (PrimOp::Mul, Some(0), _) => return first,
            (PrimOp::Mul, _, Some(0)) => return last,
            (PrimOp::Convert(to), ..) if to == ty => return first,
            (PrimOp::And, ..) if truth(first) == Some(true.into()) => return last,
            (PrimOp::And, ..) if truth(last) == Some(true.into()) => return first,
            _ => {}
        }
        self.bind(Type::Scalar(op.result_type(ty)), Op::Prim(op, ty, args.to_vec())).into()
    }

    binary!(add Add sub Sub mul Mul min Min max Max and And or Or eq Eq lt Lt le Le);

    pub fn select(&mut self, condition: Atom, yes: Atom, no: Atom) -> Atom {
        self.prim(PrimOp::Select, self.tables.element(yes), &[condition, yes, no])
    }

    pub fn convert(&mut self, value: Atom, to: PrimType) -> Atom {
        self.prim(PrimOp::Convert(to), self.tables.element(value), &[value])
    }

    pub fn product(&mut self, sizes: &[Atom]) -> Atom {
        sizes.iter().fold(1.into(), |product, &size| self.mul(product, size))
    }

    /// Whether each index lies within its size.
    pub fn in_bounds(&mut self, indices: &[Atom], sizes: &[Atom]) -> Atom {
        indices.iter().zip(sizes).fold(true.into(), |all, (&index, &size)| {
            let (above, below) = (self.le(0, index), self.lt(index, size));
            let inside = self.and(above, below);
            self.and(all, inside)
        })
    }

    /// `array[indices]`, unchecked: an element, or a view of a row.
    pub fn index(&mut self, array: Var, indices: &[Atom]) -> Var {
        let ty = self.tables.type_of(array);
        let op = if indices.len() == ty.rank() {
            Op::Index(array, indices.to_vec())
        } else {
            Op::View(array, View::row(indices, ty.rank()))
        };
        self.bind(ty.peel(indices.len()), op)
    }

    /// A map whose elements' sizes are all bound outside it.
    pub fn tabulate(
        &mut self,
        size: Atom,
        element: impl FnOnce(&mut Self, Atom) -> Vec<Atom>,
    ) -> Vec<Var> {
        let index = self.tables.var(Type::SIZE);
        let body = self.body(|builder| element(builder, index.into()));
        let types: Vec<Type> =
            body.results.iter().map(|&result| self.tables.type_of(result).lift(&[size])).collect();
        self.bind_all(types, Op::Seg(Box::new(SegOp::map(index, size, body))))
    }

    /// Applies each operator to its own part of the two groups of values.
    pub fn combine(&mut self, operators: &[Operator], left: &[Atom], right: &[Atom]) -> Vec<Atom> {
        let mut combined = Vec::new();
        for Operator { lambda, neutral, .. } in operators {
            let own = combined.len()..combined.len() + neutral.len();
            combined.extend(self.apply(lambda, &[&left[own.clone()], &right[own]].concat()));
        }
        combined
    }

    /// Appends a copy of the lambda's body, and gives its results.
    pub fn apply(&mut self, lambda: &Lambda, args: &[Atom]) -> Vec<Atom> {
        let body = Substitution::of(&lambda.params, args).copy_body(&lambda.body, self.tables);
        self.stmts.extend(body.stmts);
        body.results
    }
}
