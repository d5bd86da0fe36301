//! Resolves the types that a program writes.

use std::rc::Rc;

use kenaz_base::{Diagnostic, Span};
use kenaz_syntax::ast::{Exp, Ident, Lifting, Name, Path, TypeArg, TypeExp, TypeKind, TypeParam};

use crate::checker::{Checked, Checker, distinct, fail};
use crate::scope::{Item, Space};
use crate::term::{Kind, Term, size_variable};
use crate::typed::VarId;
use crate::types::{Arg, Arrow, Ty, TypeDef, Unique, VarKind, field_order};

/// A tag is one byte.
const CONSTRUCTOR_LIMIT: usize = 256;

pub struct Written {
    pub ty: Ty,
    pub unique: Unique,
    /// As the names in it are declared, whatever they stand for.
    pub lifting: Lifting,
}

impl Checker<'_> {
    /// A type whose anonymous and existential sizes are to be inferred.
    pub fn annotation(&mut self, source: &TypeExp) -> Checked<(Ty, Unique)> {
        let mut anonymous = Vec::new();
        let written = self.written_type(source, &mut anonymous)?;
        Ok((self.tables.loosen(&written.ty, &anonymous, source.span), written.unique))
    }

    pub fn bind_type_params(&mut self, params: &[TypeParam]) -> Checked<Vec<VarId>> {
        for is_size in [true, false] {
            distinct(
                "parameter",
                params.iter().filter(|it| it.lifting.is_none() == is_size).map(|it| &it.name),
            )?;
        }
        Ok(params.iter().map(|param| self.bind_type_param(&param.name, param.lifting)).collect())
    }

    fn bind_type_param(&mut self, name: &Ident, lifting: Option<Lifting>) -> VarId {
        let kind =
            lifting.map_or(VarKind::Named, |lifting| VarKind::TypeParam(lifting.into(), None));
        let var = self.tables.new_var(name.name.clone(), name.span, kind);
        match lifting {
            None => self.bind_local(var, Ty::SIZE),
            Some(lifting) => {
                let (ty, unique) = (Ty::Param(var), Unique::No);
                let definition = TypeDef {
                    params: Vec::new(),
                    lifting,
                    ty,
                    unique,
                    declares: None,
                    spelling: Default::default(),
                };
                self.scopes.bind(Space::Types, name.name.clone(), Item::Type(definition.into()));
            }
        }
        var
    }

    /// The right-hand side of an abbreviation. Its lifting is the least that it needs.
    pub fn type_definition(&mut self, params: &[TypeParam], source: &TypeExp) -> Checked<TypeDef> {
        let mut anonymous = Vec::new();
        let (params, Written { ty, unique, mut lifting }) = self.scoped(|inner| -> Checked<_> {
            Ok((inner.bind_type_params(params)?, inner.written_type(source, &mut anonymous)?))
        })?;
        self.require_witnesses(&anonymous, &ty)?;
        self.require_used_sizes(&params, &ty)?;
        if !anonymous.is_empty() {
            lifting = lifting.max(Lifting::Sizes);
        }
        Ok(TypeDef {
            params,
            lifting,
            ty: Ty::exists(anonymous, ty),
            unique,
            declares: None,
            spelling: Default::default(),
        })
    }

    fn require_witnesses(&self, sizes: &[VarId], ty: &Ty) -> Checked<()> {
        let Some(&var) = sizes.iter().find(|&&var| !self.tables.witnesses(ty, var)) else {
            return Ok(());
        };
        Err(Diagnostic::error(
            self.tables.vars[var].span,
            "this size could not be read from a value",
        )
        .help("an existential size must be the whole size of an array that is not under an arrow")
        .into())
    }

    /// Adds a variable to `anonymous` for each size that is left out or existential.
    pub fn written_type(
        &mut self,
        source: &TypeExp,
        anonymous: &mut Vec<VarId>,
    ) -> Checked<Written> {
        match &source.kind {
            TypeKind::Named(path, args) => self.named_type(path, args, source.span, anonymous),
            TypeKind::Array(size, row) => {
                self.array_type(size.as_deref(), row, source.span, anonymous)
            }
            TypeKind::Tuple(parts) => {
                let fields = parts
                    .iter()
                    .enumerate()
                    .map(|(position, part)| (position.to_string().into(), part));
                self.record_type(fields.collect(), anonymous)
            }
            TypeKind::Record(fields) => {
                distinct("field", fields.iter().map(|(name, _)| name))?;
                self.record_type(
                    fields.iter().map(|(name, part)| (name.name.clone(), part)).collect(),
                    anonymous,
                )
            }
            TypeKind::Sum(constructors) => self.sum_type(constructors, anonymous),
            TypeKind::Arrow(name, param, result) => {
                self.scoped(|inner| inner.arrow_type(name, param, result, anonymous))
            }
            TypeKind::Unique(inner) => {
                let inner = self.written_type(inner, anonymous)?;
                let unique = if matches!(inner.ty, Ty::Prim(_) | Ty::Arrow(_)) {
                    let warning = Diagnostic::warning(source.span, "this `*` has no effect");
                    self.warn(warning.help("only what holds an array can be consumed"));
                    Unique::No
                } else {
                    Unique::Yes
                };
                Ok(Written { unique, ..inner })
            }
            TypeKind::Exists(names, inner) => self.scoped(|checker| {
                distinct("size", names)?;
                let sizes: Vec<VarId> =
                    names.iter().map(|name| checker.bind_type_param(name, None)).collect();
                let inner = checker.written_type(inner, anonymous)?;
                checker.require_witnesses(&sizes, &inner.ty)?;
                anonymous.extend(sizes);
                Ok(inner)
            }),
        }
    }

    fn written_size(
        &mut self,
        source: Option<&Exp>,
        span: Span,
        anonymous: &mut Vec<VarId>,
    ) -> Checked<Term> {
        let Some(source) = source else {
            let var = self.tables.unknown_size(span, "it is left out here");
            anonymous.push(var);
            return Ok(size_variable(var, span));
        };
        let size = self.infer_as(source, &Ty::SIZE, "a size must be an `i64`")?;
        if !self.tables.can_be_size(&size) || self.consumes_argument(&size) {
            return Err(Diagnostic::error(source.span, "this expression cannot be a size")
                .help("a size may not bind or consume anything; give it a name with `let` or `def`")
                .into());
        }
        Ok(size)
    }

    /// Whether a size passes something that it did not make itself to a consuming parameter.
    fn consumes_argument(&self, size: &Term) -> bool {
        let (Kind::Apply { .. }, Some((function, args))) =
            (&size.kind, size.children.split_first())
        else {
            return size.children.iter().any(|child| self.consumes_argument(child));
        };
        let mut params = self.tables.arrows(&function.ty).zip(args);
        params.any(|(arrow, arg)| arrow.consumes && !self.is_new(arg))
            || size.children.iter().any(|child| self.consumes_argument(child))
    }

    fn is_new(&self, value: &Term) -> bool {
        match (&value.kind, &value.children[..]) {
            (Kind::Apply { .. }, [function, _, more @ ..]) => self
                .tables
                .arrows(&function.ty)
                .nth(more.len())
                .is_some_and(|arrow| arrow.unique.any()),
            (kind, _) => matches!(kind, Kind::Array | Kind::Range(_) | Kind::String(_)),
        }
    }

    fn array_type(
        &mut self,
        size: Option<&Exp>,
        row: &TypeExp,
        span: Span,
        anonymous: &mut Vec<VarId>,
    ) -> Checked<Written> {
        let size = self.written_size(size, span, anonymous)?;
        let Written { ty, lifting, .. } = self.written_type(row, anonymous)?;
        if lifting > Lifting::Unlifted {
            let reason = if lifting == Lifting::Sizes {
                "this may hide a size"
            } else {
                "this may hold a function"
            };
            return Err(Diagnostic::error(row.span, "an array cannot have such elements")
                .here(reason)
                .into());
        }
        let ty = Ty::Array(size, ty.into());
        self.tables.limit_type(&ty, span)?;
        Ok(Written { ty, unique: Unique::No, lifting })
    }

    fn record_type(
        &mut self,
        mut fields: Vec<(Name, &TypeExp)>,
        anonymous: &mut Vec<VarId>,
    ) -> Checked<Written> {
        fields.sort_by(|a, b| field_order(&a.0, &b.0));
        let parts = fields.iter().map(|(_, part)| self.written_type(part, anonymous));
        let parts = parts.collect::<Checked<Vec<_>>>()?;
        Ok(Written {
            unique: Unique::Fields(parts.iter().map(|part| part.unique.clone()).collect()),
            lifting: parts.iter().map(|part| part.lifting).fold(Lifting::Unlifted, Lifting::max),
            ty: Ty::Record(
                fields.into_iter().zip(parts).map(|((name, _), part)| (name, part.ty)).collect(),
            ),
        })
    }

    fn sum_type(
        &mut self,
        source: &[(Ident, Vec<TypeExp>)],
        anonymous: &mut Vec<VarId>,
    ) -> Checked<Written> {
        distinct("constructor", source.iter().map(|(name, _)| name))?;
        if let Some((name, _)) = source.get(CONSTRUCTOR_LIMIT) {
            return fail(
                name.span,
                format!("a sum can have at most {CONSTRUCTOR_LIMIT} constructors"),
            );
        }
        let (mut constructors, mut unique, mut lifting) =
            (Vec::new(), Unique::No, Lifting::Unlifted);
        for (name, parts) in source {
            let mut payload = Vec::new();
            for part in parts {
                let part = self.written_type(part, anonymous)?;
                unique = if part.unique.any() { Unique::Yes } else { unique };
                lifting = lifting.max(part.lifting);
                payload.push(part.ty);
            }
            constructors.push((name.name.clone(), payload));
        }
        constructors.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(Written { ty: Ty::Sum(constructors.into()), unique, lifting })
    }

    fn arrow_type(
        &mut self,
        name: &Option<Ident>,
        param: &TypeExp,
        result: &TypeExp,
        anonymous: &mut Vec<VarId>,
    ) -> Checked<Written> {
        distinct(
            "parameter",
            name.iter().chain(later_parameters(result).filter(|_| name.is_some())),
        )?;
        let param = self.written_type(param, anonymous)?;
        let binder = name
            .as_ref()
            .map(|name| self.tables.new_var(name.name.clone(), name.span, VarKind::Named));
        binder.inspect(|&var| self.bind_local(var, param.ty.clone()));
        let mut inner = Vec::new();
        let Written { ty, unique, .. } = self.written_type(result, &mut inner)?;
        // What is left out of a later parameter is not existential in this result.
        let (existential, outer): (Vec<_>, Vec<_>) =
            inner.into_iter().partition(|&var| self.tables.witnesses(&ty, var));
        anonymous.extend(outer);
        let binder = binder.filter(|var| self.tables.mentions(&ty).vars.contains(var));
        let result = Ty::exists(existential, ty);
        let arrow = Arrow { binder, consumes: param.unique.any(), param: param.ty, result, unique };
        Ok(Written {
            ty: Ty::Arrow(Rc::new(arrow)),
            unique: Unique::No,
            lifting: Lifting::Functions,
        })
    }

    fn named_type(
        &mut self,
        path: &Path,
        args: &[TypeArg],
        span: Span,
        anonymous: &mut Vec<VarId>,
    ) -> Checked<Written> {
        let name = &path.last.name;
        let Item::Type(definition) = self.lookup_path(Space::Types, path)? else {
            return fail(span, format!("`{name}` is not a type"));
        };
        let wanted = definition.params.len();
        if args.len() != wanted {
            let plural = if wanted == 1 { "" } else { "s" };
            return fail(
                span,
                format!("the type `{name}` takes {wanted} argument{plural}, not {}", args.len()),
            );
        }
        let mut lifting = self.declared_lifting(&definition);
        let mut resolved = Vec::new();
        for (arg, &param) in args.iter().zip(&definition.params) {
            resolved.push(match (arg, self.tables.param_lifting(param)) {
                (TypeArg::Size(size, span), None) => {
                    Arg::Size(self.written_size(size.as_ref(), *span, anonymous)?)
                }
                (TypeArg::Type(arg), Some(_)) => {
                    let arg = self.written_type(arg, anonymous)?;
                    lifting = lifting.max(arg.lifting);
                    Arg::Type(arg.ty)
                }
                (TypeArg::Size(_, span), _) => {
                    return fail(*span, format!("`{name}` takes a type here, not a size"));
                }
                (TypeArg::Type(arg), _) => {
                    return fail(arg.span, format!("`{name}` takes a size here, not a type"));
                }
            });
        }
        let ty = self.tables.expand(&definition, &resolved);
        self.tables.limit_type(&ty, span)?;
        let ty = self.tables.open(&ty, span, anonymous);
        if lifting > Lifting::Unlifted {
            self.reject_lifted_elements(&ty, span)?;
        }
        Ok(Written { ty, unique: definition.unique.clone(), lifting })
    }

    pub fn declared_lifting(&self, definition: &TypeDef) -> Lifting {
        let revealed =
            definition.declares.map(|id| &self.tables.abstracts[id]).filter(|it| it.transparent);
        revealed
            .and_then(|it| it.definition.as_ref())
            .map_or(definition.lifting, |it| it.lifting.min(definition.lifting))
    }

    fn reject_lifted_elements(&mut self, ty: &Ty, span: Span) -> Checked<()> {
        match self.tables.resolve(ty) {
            Ty::Array(_, row) => {
                self.limit(&row, Lifting::Unlifted, span, "an array cannot have such elements")
            }
            other => {
                other.inner_types().try_for_each(|inner| self.reject_lifted_elements(inner, span))
            }
        }
    }
}

fn later_parameters(result: &TypeExp) -> impl Iterator<Item = &Ident> {
    let parts = |ty| {
        if let &TypeExp { kind: TypeKind::Arrow(ref name, _, ref rest), .. } = ty {
            Some((name, rest))
        } else {
            None
        }
    };
    std::iter::successors(parts(result), move |(_, rest)| parts(rest))
        .filter_map(|(name, _)| name.as_ref())
}
