//! Writes types and sizes, with every abstract type replaced by its definition.

use kenaz_base::{Diagnostic, PrimOp, PrimType, Span};

use super::{Emitter, local};
use crate::builtin::Builtin;
use crate::checker::Checked;
use crate::term::{Kind, Term};
use crate::typed::{Exp, ExpKind, Pattern, Size, SizeBinding, StaticArg, Type, VarId};
use crate::types::{Arg, Global, Ty, VarKind};

#[derive(Clone, Copy)]
pub(super) enum Need {
    /// Each size must be computable, by what is at this place.
    Required(Span),
    /// A size that is not computable is unknown.
    Optional,
}

impl Emitter<'_> {
    pub(super) fn ty(&mut self, ty: &Ty, need: Need) -> Checked<Type> {
        self.type_within(ty, need, &[])
    }

    fn type_within(&mut self, ty: &Ty, need: Need, hidden: &[VarId]) -> Checked<Type> {
        Ok(match self.tables.reveal(ty) {
            Ty::Prim(prim) => Type::Prim(prim),
            Ty::Arrow(_) => Type::Function,
            Ty::Param(var) => Type::Param(self.read(var, self.tables.vars[var].span)?),
            Ty::Exists(sizes, inner) => {
                self.type_within(&inner, need, &[hidden, &sizes].concat())?
            }
            Ty::Array(size, row) => {
                let is_hidden = !hidden.is_empty()
                    && self.tables.size_mentions(&size).vars.iter().any(|it| hidden.contains(it));
                let size = match need {
                    Need::Required(span) if !is_hidden => self.size(&size, span)?,
                    Need::Optional if !is_hidden => {
                        self.size(&size, size.span).unwrap_or(Size::Unknown)
                    }
                    _ => Size::Unknown,
                };
                Type::Array(size, self.type_within(&row, need, hidden)?.into())
            }
            Ty::Record(fields) => {
                let fields = fields
                    .iter()
                    .map(|(name, ty)| Ok((name.to_string(), self.type_within(ty, need, hidden)?)));
                Type::Record(fields.collect::<Checked<_>>()?)
            }
            Ty::Sum(constructors) => {
                let constructors = constructors.iter().map(|(name, payload)| {
                    let payload = payload.iter().map(|ty| self.type_within(ty, need, hidden));
                    Ok((name.to_string(), payload.collect::<Checked<_>>()?))
                });
                Type::Sum(constructors.collect::<Checked<_>>()?)
            }
            Ty::Abstract(id, ref args)
                if Some(id) == self.accumulator
                    && let [Arg::Type(array)] = &args[..] =>
            {
                Type::Acc(self.type_within(array, need, hidden)?.into())
            }
            // Only in a parametric module that has no argument yet, whose code never runs.
            Ty::Abstract(..) | Ty::Meta(_) => Type::Record(Vec::new()),
        })
    }

    fn size(&mut self, size: &Term, span: Span) -> Checked<Size> {
        let exp = self.size_exp(size, span)?;
        Ok(match exp.kind {
            ExpKind::Literal(value) => Size::Const(value.as_i64()),
            ExpKind::Local(var, statics) if statics.is_empty() => Size::Var(var),
            _ => Size::Exp(exp.into()),
        })
    }

    /// An `i64` expression for a size that is needed at `span`.
    pub(super) fn size_exp(&mut self, size: &Term, span: Span) -> Checked<Exp> {
        let size = self.tables.resolve_size(size).clone();
        if let Some(known) = self.known_size(&size, span)? {
            return Ok(known);
        }
        let mentions = self.tables.size_mentions(&size);
        if !mentions.sizes.is_empty() {
            return Err(Diagnostic::error(span, "nothing determines a size that this needs")
                .help("state the type, with its sizes")
                .into());
        }
        if let Some(&var) = mentions
            .vars
            .iter()
            .find(|&&var| !self.tables.is_global(var) && !self.bound.contains_key(&var))
        {
            return Err(self.tables.too_early(var, span).into());
        }
        let outer = std::mem::replace(&mut self.in_size, true);
        let exp = self.branch(|emitter| emitter.widened(&size));
        self.in_size = outer;
        exp
    }

    pub(super) fn known_size(&mut self, size: &Term, span: Span) -> Checked<Option<Exp>> {
        if size.children.is_empty() || self.known_sizes.is_empty() {
            return Ok(None);
        }
        let known = self
            .known_sizes
            .get(&self.tables.size_key(size))
            .filter(|var| self.bound.contains_key(var));
        known.copied().map(|var| Ok(local(self.read(var, span)?, span))).transpose()
    }

    pub(super) fn statics(&mut self, args: &[Arg], span: Span) -> Checked<Vec<StaticArg>> {
        let args = args.iter().map(|arg| match arg {
            Arg::Type(ty) => self.ty(ty, Need::Required(span)).map(StaticArg::Type),
            Arg::Size(size) => self.size(size, span).map(StaticArg::Size),
        });
        args.collect()
    }

    /// Fails if a type mentions a size that is computed later.
    pub(super) fn require_sizes(&self, ty: &Ty, span: Span) -> Checked<()> {
        let is_pending = |var: &VarId| {
            matches!(self.tables.vars[*var].kind, VarKind::Unknown(_))
                && !self.bound.contains_key(var)
        };
        self.tables
            .mentions(ty)
            .vars
            .into_iter()
            .find(is_pending)
            .map_or(Ok(()), |var| Err(self.tables.too_early(var, span).into()))
    }

    /// Whether a size is arithmetic on what is at hand, and so can be computed at any time.
    pub(super) fn is_cheap(&self, size: &Term) -> bool {
        let size = self.tables.resolve_size(size);
        let is_arithmetic = |operator: &Term| {
            let kind =
                operator.as_var().map(|var| self.tables.vars[self.tables.canonical(var)].kind);
            matches!(
                kind,
                Some(VarKind::Global(Global::Builtin(Builtin::Prim(
                    PrimOp::Add | PrimOp::Sub | PrimOp::Mul | PrimOp::Convert(PrimType::I64),
                    _
                ))))
            )
        };
        let from_parts = match size.kind {
            Kind::Apply { .. } => {
                is_arithmetic(&size.children[0])
                    && size.children[1..].iter().all(|it| self.is_cheap(it))
            }
            Kind::Project(_) => self.is_cheap(&size.children[0]),
            _ => size.children.is_empty(),
        };
        from_parts
            || self
                .known_sizes
                .get(&self.tables.size_key(size))
                .is_some_and(|var| self.bound.contains_key(var))
    }

    /// Makes a pattern also read `vars`, and the sizes of `ty` that are not cheap.
    pub(super) fn with_sizes(&mut self, pattern: Pattern, vars: &[VarId], ty: &Ty) -> Pattern {
        let bindings = self.size_bindings(vars, ty);
        if bindings.is_empty() { pattern } else { Pattern::Sized(bindings, pattern.into()) }
    }

    pub(super) fn size_bindings(&mut self, vars: &[VarId], ty: &Ty) -> Vec<SizeBinding> {
        let places = self.tables.size_places(ty);
        let mut bindings = Vec::new();
        for &var in vars {
            self.bind(var);
            let place = places.iter().find(|(size, _)| size.as_var() == Some(var));
            match place {
                Some((_, path)) => bindings.push(SizeBinding { var, path: path.clone() }),
                None => self.phantoms.push(var),
            }
        }
        for (size, path) in places {
            if !self.is_cheap(&size) {
                let var = self.temporary(size.span);
                self.known_sizes.insert(self.tables.size_key(&size), var);
                bindings.push(SizeBinding { var, path });
            }
        }
        bindings
    }
}
