//! What exists before the prelude: the primitive types, the operators, and the module `intrinsics`.

use std::rc::Rc;

use kenaz_base::{PrimOp, PrimType, Sources, Span};
use kenaz_syntax::ast::{DecKind, Lifting};
use rustc_hash::FxHashMap;

use crate::checker::{Checked, Checker};
use crate::modules::Module;
use crate::scope::{Item, Members, Scopes, Space};
use crate::typed::{Intrinsic, VarId};
use crate::types::{
    AbstractId, Demands, Global, Prims, Scheme, Tables, Ty, TypeDef, Unique, VarKind,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Builtin {
    /// At the type of its first operand, if it has none of its own.
    Prim(PrimOp, Option<PrimType>),
    /// A comparison with its operands exchanged.
    Flipped(PrimOp),
    Equal,
    NotEqual,
    And,
    Or,
    Array(Intrinsic, usize),
}

impl Builtin {
    pub fn arity(self) -> usize {
        match self {
            Builtin::Prim(op, _) => op.arity(),
            Builtin::Array(_, arity) => arity,
            _ => 2,
        }
    }
}

const OPERATORS: [(&str, PrimOp); 15] = [
    ("+", PrimOp::Add),
    ("-", PrimOp::Sub),
    ("*", PrimOp::Mul),
    ("/", PrimOp::Div),
    ("%", PrimOp::Mod),
    ("**", PrimOp::Pow),
    ("//", PrimOp::Quot),
    ("%%", PrimOp::Rem),
    ("&", PrimOp::And),
    ("|", PrimOp::Or),
    ("^", PrimOp::Xor),
    ("<<", PrimOp::Shl),
    (">>", PrimOp::Shr),
    ("<", PrimOp::Lt),
    ("<=", PrimOp::Le),
];

fn array_intrinsic(name: &str) -> Option<Intrinsic> {
    use Intrinsic::*;
    let (stem, rank) = match name.strip_suffix('d').and_then(|name| name.rsplit_once('_')) {
        Some((stem, rank)) => (stem, rank.parse().ok()?),
        None => (name, 1),
    };
    Some(match stem {
        "map" => Map,
        "reduce" => Reduce,
        "reduce_comm" => ReduceComm,
        "scan" => Scan,
        "hist" => Hist(rank),
        "scatter" => Scatter(rank),
        "flatmap" => FlatMap,
        "iota" => Iota,
        "replicate" => Replicate,
        "concat" => Concat,
        "copy" => Copy,
        "manifest" => Manifest,
        "zip2" | "zip3" | "zip4" | "zip5" => Zip,
        "unzip2" | "unzip3" | "unzip4" | "unzip5" => Unzip,
        "flatten" => Flatten,
        "unflatten" => Unflatten,
        "transpose" => Transpose,
        "flat_index" => FlatIndex(rank),
        "flat_update" => FlatUpdate(rank),
        "scatter_stream" => ScatterStream,
        "hist_stream" => HistStream,
        "acc_write" => AccWrite,
        "jvp2" => Jvp2,
        "vjp2" => Vjp2,
        "with_vjp" => WithVjp,
        _ => return None,
    })
}

/// The built-in things that the checker itself refers to.
pub struct Primitives {
    /// The start of the file that declares the intrinsics.
    span: Span,
    pub add: VarId,
    pub subtract: VarId,
    pub copy: Option<VarId>,
    pub accumulator: Option<AbstractId>,
    operators: Members,
    /// The modules `intrinsics.TYPE` that have been used.
    operations: FxHashMap<PrimType, Rc<Members>>,
}

fn primitive_type(ty: PrimType) -> Item {
    let (lifting, unique) = (Lifting::Unlifted, Unique::No);
    Item::Type(Rc::new(TypeDef {
        params: Vec::new(),
        lifting,
        ty: Ty::Prim(ty),
        unique,
        declares: None,
        spelling: Default::default(),
    }))
}

/// Builds the members of a built-in module.
struct Declarer<'a> {
    tables: &'a mut Tables,
    span: Span,
    members: Members,
}

impl Declarer<'_> {
    fn value(&mut self, name: &str, builtin: Builtin, params: Vec<VarId>, ty: Ty) -> VarId {
        let var = self.tables.new_var(name, self.span, VarKind::Global(Global::Builtin(builtin)));
        let key = (Space::Terms, self.tables.vars[var].name.clone());
        self.members.items.insert(key, Item::Value(var, Rc::new(Scheme { params, ty })));
        var
    }

    /// An operator on two operands of any one of `prims`, or, without them, of any comparable type.
    fn overloaded(
        &mut self,
        name: &str,
        builtin: Builtin,
        prims: Option<Prims>,
        compares: bool,
    ) -> VarId {
        let demands = Demands { lifting: Lifting::Sizes, equality: prims.is_none() };
        let param = self.tables.new_var("t", self.span, VarKind::TypeParam(demands, prims));
        let result = if compares { Ty::BOOL } else { Ty::Param(param) };
        let ty = Ty::arrow(Ty::Param(param), Ty::arrow(Ty::Param(param), result));
        self.value(name, builtin, vec![param], ty)
    }

    fn operation(&mut self, name: &str, builtin: Builtin, op: PrimOp, ty: PrimType) {
        let operands =
            (0..op.arity()).rev().map(|position| Ty::Prim(op.operand_type(ty, position)));
        let result = Ty::Prim(op.result_type(ty));
        self.value(
            name,
            builtin,
            Vec::new(),
            operands.fold(result, |rest, first| Ty::arrow(first, rest)),
        );
    }
}

impl Primitives {
    pub fn declare(tables: &mut Tables, scopes: &mut Scopes, sources: &mut Sources) -> Primitives {
        let file =
            sources.add("/prelude/intrinsics.fut", include_str!("../prelude/intrinsics.fut"));
        let span = Span { file, start: 0, end: 0 };
        let mut declarer = Declarer { tables, span, members: Members::default() };
        let [add, subtract, ..] = OPERATORS.map(|(name, op)| {
            let compares = op.result_type(PrimType::I8) == PrimType::Bool;
            let prims = Prims::such_that(|ty| op.applies_at(ty) && (compares || ty.is_numeric()));
            declarer.overloaded(name, Builtin::Prim(op, None), Some(prims), compares)
        });
        for (name, op) in [(">", PrimOp::Lt), (">=", PrimOp::Le)] {
            declarer.overloaded(name, Builtin::Flipped(op), Some(Prims::such_that(|_| true)), true);
        }
        declarer.overloaded("==", Builtin::Equal, None, true);
        declarer.overloaded("!=", Builtin::NotEqual, None, true);
        declarer.operation("&&", Builtin::And, PrimOp::And, PrimType::Bool);
        declarer.operation("||", Builtin::Or, PrimOp::Or, PrimType::Bool);
        let mut operators = declarer.members;
        let types =
            PrimType::NAMED.map(|ty| ((Space::Types, ty.name().into()), primitive_type(ty)));
        operators.items.extend(types);
        for ((space, name), item) in &operators.items {
            scopes.bind(*space, name.clone(), item.clone());
        }
        Primitives {
            span,
            add,
            subtract,
            copy: None,
            accumulator: None,
            operators,
            operations: FxHashMap::default(),
        }
    }
}

impl Checker<'_> {
    pub fn declare_intrinsics(&mut self) -> Checked<()> {
        let mut members = std::mem::take(&mut self.primitives.operators);
        for dec in self.parse(self.primitives.span.file)? {
            let DecKind::Signature(_, signature) = dec.kind else { continue };
            let specified = self.signature(&signature)?.module;
            for (key, item) in &self.structure(specified, signature.span)?.items {
                self.implement_intrinsic(&key.1, item);
                members.items.insert(key.clone(), item.clone());
            }
        }
        for ty in PrimType::NAMED {
            members
                .items
                .insert((Space::Terms, ty.name().into()), Item::Module(Module::Operations(ty)));
        }
        self.scopes.bind(
            Space::Terms,
            "intrinsics".into(),
            Item::Module(Module::Structure(members.into())),
        );
        Ok(())
    }

    fn implement_intrinsic(&mut self, name: &str, item: &Item) {
        match (item, array_intrinsic(name)) {
            (Item::Type(definition), _) => self.primitives.accumulator = definition.declares,
            (Item::Value(var, scheme), Some(intrinsic)) => {
                let results = std::iter::successors(Some(&scheme.ty), |ty| match ty {
                    Ty::Arrow(arrow) => Some(&arrow.result),
                    _ => None,
                });
                let builtin = Builtin::Array(intrinsic, results.count() - 1);
                self.tables.vars[*var].kind = VarKind::Global(Global::Builtin(builtin));
                if intrinsic == Intrinsic::Copy {
                    self.primitives.copy = Some(*var);
                }
            }
            _ => {}
        }
    }

    /// The module `intrinsics.TYPE`: every operation at `ty`, and every conversion to it.
    pub fn operations_at(&mut self, ty: PrimType) -> Rc<Members> {
        if let Some(members) = self.primitives.operations.get(&ty) {
            return members.clone();
        }
        let span = self.primitives.span;
        let mut declarer = Declarer { tables: &mut self.tables, span, members: Members::default() };
        let named =
            PrimOp::all().filter(|op| !matches!(op, PrimOp::Convert(_))).map(|op| (op.name(), op));
        let more = [("==", PrimOp::Eq), ("!=", PrimOp::Ne), (">>>", PrimOp::Lshr)];
        for (name, op) in named.chain(OPERATORS).chain(more).filter(|(_, op)| op.applies_at(ty)) {
            declarer.operation(name, Builtin::Prim(op, Some(ty)), op, ty);
        }
        declarer.operation(">", Builtin::Flipped(PrimOp::Lt), PrimOp::Lt, ty);
        declarer.operation(">=", Builtin::Flipped(PrimOp::Le), PrimOp::Le, ty);
        let conversions = PrimType::NAMED.map(|from| (from.name(), from, ty));
        let widenings = [("to_i64", ty, PrimType::I64), ("to_f64", ty, PrimType::F64)];
        for (name, from, to) in conversions.into_iter().chain(widenings) {
            let op = PrimOp::Convert(to);
            declarer.operation(name, Builtin::Prim(op, Some(from)), op, from);
        }
        let mut members = declarer.members;
        members.items.insert((Space::Types, "t".into()), primitive_type(ty));
        members.items.insert((Space::Types, "int_t".into()), primitive_type(ty.unsigned()));
        self.primitives.operations.entry(ty).or_insert(members.into()).clone()
    }
}
