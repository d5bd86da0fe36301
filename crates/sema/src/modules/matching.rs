//! Matches a module against a module type, and gives the latter's types and values their meanings.

use std::rc::Rc;

use kenaz_base::{Diagnostic, Span};
use kenaz_syntax::ast::Lifting;

use super::signature::Specified;
use super::{Body, Module, Parametric};
use crate::checker::{Checked, Checker, Failure, fail};
use crate::infer::unpacking;
use crate::scope::{Item, Members, nearest};
use crate::term::{Function, Kind, Pat, Term, block, size_constant, variable};
use crate::typed::VarId;
use crate::types::{AbstractId, Arg, Global, Scheme, Ty, TypeDef, VarKind};

/// A member of a module type, and the module's member of the same name.
struct Pair {
    path: String,
    wanted: Item,
    found: Item,
}

impl Checker<'_> {
    /// Afterwards `specified.module` is `module`, as far as the module type shows it.
    pub(super) fn seal(
        &mut self,
        module: Module,
        specified: &Specified,
        span: Span,
    ) -> Checked<()> {
        let mut pairs = Vec::new();
        self.pair_up("", &specified.module, module, span, &mut pairs)?;
        // Types and sizes may be mentioned by any member, so they get their meanings first.
        for pair in &pairs {
            self.define(pair, &specified.abstracts, span)?;
        }
        self.with_transparency(&specified.abstracts, true, |checker| {
            pairs.iter().try_for_each(|pair| checker.compare(pair, &specified.abstracts, span))
        })
    }

    fn pair_up(
        &mut self,
        path: &str,
        wanted: &Module,
        found: Module,
        span: Span,
        pairs: &mut Vec<Pair>,
    ) -> Checked<()> {
        let subject =
            path.strip_suffix('.').map_or("this module".into(), |path| format!("`{path}`"));
        match (wanted, self.force(found)) {
            (Module::Structure(wanted), Module::Structure(found)) => {
                self.pair_members(path, wanted, &found, span, pairs)
            }
            (Module::Structure(_), _) => fail(span, format!("{subject} must not be parametric")),
            (_, Module::Structure(_)) => fail(span, format!("{subject} must be parametric")),
            (wanted, found) => {
                pairs.push(Pair {
                    path: path.into(),
                    wanted: Item::Module(wanted.clone()),
                    found: Item::Module(found),
                });
                Ok(())
            }
        }
    }

    fn pair_members(
        &mut self,
        path: &str,
        wanted: &Members,
        found: &Members,
        span: Span,
        pairs: &mut Vec<Pair>,
    ) -> Checked<()> {
        for (key, wanted) in &wanted.items {
            let path = format!("{path}{}", key.1);
            let member = found.items.get(key).cloned();
            let member =
                member.map(|it| if self.skips_values() { it } else { self.force_item(it) });
            match (wanted, &member) {
                (Item::Module(wanted), Some(Item::Module(found))) => {
                    self.pair_up(&format!("{path}."), wanted, found.clone(), span, pairs)?;
                }
                (Item::Value(..), Some(item @ (Item::Value(..) | Item::Deferred(_))))
                | (Item::Type(_), Some(item @ Item::Type(_))) => {
                    pairs.push(Pair { path, wanted: wanted.clone(), found: item.clone() });
                }
                (_, Some(Item::Broken)) => return Err(Failure::Reported),
                (_, None) if found.incomplete => return Err(Failure::Reported),
                _ => {
                    let error = self.missing(wanted, &path, span);
                    let names = found
                        .items
                        .keys()
                        .filter(|it| it.0 == key.0 && it.1 != key.1)
                        .map(|it| &it.1);
                    let similar = nearest(&key.1, names);
                    return Err(similar
                        .into_iter()
                        .fold(error, |error, name| error.help(format!("it has `{name}`")))
                        .into());
                }
            }
        }
        Ok(())
    }

    fn missing(&self, wanted: &Item, path: &str, span: Span) -> Diagnostic {
        let error = |what| Diagnostic::error(span, format!("the module lacks the {what} `{path}`"));
        match wanted {
            Item::Value(var, _) => {
                error("value").label(self.tables.vars[*var].span, "required here")
            }
            Item::Type(_) => error("type"),
            _ => error("module"),
        }
    }

    fn define(&mut self, pair: &Pair, abstracts: &[AbstractId], span: Span) -> Checked<()> {
        match (&pair.wanted, &pair.found) {
            (Item::Value(wanted, _), Item::Value(found, _)) => {
                self.tables.vars[*wanted].kind = VarKind::Global(Global::Alias(*found));
            }
            (Item::Value(wanted, _), Item::Deferred(found)) => {
                self.tables.vars[*wanted].kind = VarKind::Global(Global::Alias(found.var));
            }
            (Item::Type(wanted), Item::Type(found)) => {
                let Some(id) = wanted.declares.filter(|id| abstracts.contains(id)) else {
                    return Ok(());
                };
                let hidden_size = |&param: &VarId| {
                    self.tables.param_lifting(param).is_none()
                        && !self.tables.witnesses(&found.ty, param)
                };
                let reason = found
                    .params
                    .iter()
                    .any(hidden_size)
                    .then_some("each size parameter must be the whole size of an array in it");
                if let Some(reason) = self.can_define(wanted, found).err().or(reason) {
                    let message =
                        format!("the type `{}` does not match the module type", pair.path);
                    return Err(Diagnostic::error(span, message).help(reason).into());
                }
                let lifting = self.declared_lifting(found);
                let (params, ty, unique) =
                    (found.params.clone(), found.ty.clone(), found.unique.clone());
                self.tables.abstracts[id].definition = Some(Rc::new(TypeDef {
                    params,
                    lifting,
                    ty,
                    unique,
                    declares: None,
                    spelling: Default::default(),
                }));
            }
            _ => {}
        }
        Ok(())
    }

    /// Whether a definition has the parameters and the lifting that a declaration asks for.
    fn can_define(&self, declared: &TypeDef, definition: &TypeDef) -> Result<(), &'static str> {
        self.same_params(declared, definition)?;
        match self.declared_lifting(definition) {
            lifting if lifting <= declared.lifting => Ok(()),
            Lifting::Functions => {
                Err("it may hold a function, and the module type does not say `type^`")
            }
            _ => Err("it may hide a size, and the module type does not say `type~`"),
        }
    }

    pub(super) fn same_params(
        &self,
        declared: &TypeDef,
        definition: &TypeDef,
    ) -> Result<(), &'static str> {
        let fits = |(&wanted, &found)| match (
            self.tables.param_lifting(wanted),
            self.tables.param_lifting(found),
        ) {
            (Some(wanted), Some(found)) => wanted <= found,
            (wanted, found) => wanted == found,
        };
        let same = declared.params.len() == definition.params.len()
            && declared.params.iter().zip(&definition.params).all(fits);
        if same { Ok(()) } else { Err("its parameters are not those of the module type") }
    }

    fn compare(&mut self, pair: &Pair, abstracts: &[AbstractId], span: Span) -> Checked<()> {
        match (&pair.wanted, &pair.found) {
            (Item::Type(wanted), _)
                if wanted.declares.is_some_and(|id| abstracts.contains(&id)) =>
            {
                Ok(())
            }
            (Item::Type(wanted), Item::Type(found)) => {
                self.compare_types(&pair.path, wanted, found, span)
            }
            (Item::Value(..), _) if self.skips_values() => Ok(()),
            (Item::Value(wanted, wanted_scheme), Item::Value(found, found_scheme)) => {
                self.adapt_value(&pair.path, (*wanted, wanted_scheme), (*found, found_scheme), span)
            }
            (Item::Module(Module::Parametric(wanted)), Item::Module(found)) => {
                self.compare_parametric(wanted, found, abstracts, span)
            }
            _ => Ok(()),
        }
    }

    fn compare_types(
        &mut self,
        path: &str,
        wanted: &TypeDef,
        found: &TypeDef,
        span: Span,
    ) -> Checked<()> {
        let error =
            || Diagnostic::error(span, format!("the type `{path}` does not match the module type"));
        self.same_params(wanted, found).map_err(|reason| error().help(reason))?;
        let args: Vec<Arg> =
            wanted.params.iter().map(|&param| self.tables.param_as_arg(param)).collect();
        let found = self.tables.expand(found, &args);
        // As the results of functions, existential types are compared without being opened first.
        let [a, b] = [&wanted.ty, &found].map(|ty| Ty::arrow(Ty::unit(), ty.clone()));
        let same = self.tables.unify(&a, &b, span).and_then(|()| self.tables.unify(&b, &a, span));
        Ok(same.map_err(|why| self.tables.mismatch_error(error(), &wanted.ty, &found, &why))?)
    }

    fn compare_parametric(
        &mut self,
        wanted: &Parametric,
        found: &Module,
        abstracts: &[AbstractId],
        span: Span,
    ) -> Checked<()> {
        if let Body::Specified(_, behind) = &wanted.body {
            behind.get_or_init(|| (found.clone(), abstracts.to_vec()));
        }
        if self.trusted {
            return Ok(());
        }
        self.trusting(true, |checker| {
            let argument =
                checker.within(wanted.scope, |inner| inner.signature(&wanted.param_type))?;
            checker.enter(wanted, &argument, span).map(drop)
        })
    }

    /// Where the two types have different parameters, a new definition passes the right ones on.
    fn adapt_value(
        &mut self,
        path: &str,
        wanted: (VarId, &Scheme),
        found: (VarId, &Scheme),
        span: Span,
    ) -> Checked<()> {
        let [wanted_span, found_span] = [wanted.0, found.0].map(|var| self.tables.vars[var].span);
        let error = |_: &_| {
            // A definition in another file may be right for other uses.
            let at = if found_span.file == span.file { found_span } else { span };
            Diagnostic::error(
                at,
                format!("`{path}` does not have the type that the module type requires"),
            )
            .label(wanted_span, "required here")
        };
        if self.tables.has_existential(&wanted.1.ty) {
            let error = Diagnostic::error(
                span,
                format!("the size of the constant `{path}` cannot be hidden"),
            );
            return Err(error
                .label(wanted_span, "specified here")
                .help("make it a function of `()`")
                .into());
        }
        let (first_meta, first_size) =
            (self.tables.type_metas.next_key(), self.tables.size_metas.len());
        let (mut hidden, mut params, mut bindings) = (Vec::new(), Vec::new(), Vec::new());
        let ty = self.tables.open_params(&wanted.1.ty, span, &mut hidden);
        let value = self.mention(found.0, found.1, found_span);
        self.expect_or(&ty, &value.ty, span, error)?;
        if hidden.is_empty() && self.passes_on(&value, &wanted.1.params) {
            return Ok(());
        }
        // A size that an abstract type hides is read from the argument.
        let (mut rest, mut args) = (ty, Vec::new());
        while let Some(arrow) = self.tables.arrow(&rest).filter(|_| !hidden.is_empty()) {
            let var = arrow
                .binder
                .unwrap_or_else(|| self.tables.new_var("argument", span, VarKind::Named));
            let read = hidden
                .extract_if(.., |&mut size| self.tables.witnesses(&arrow.param, size))
                .collect();
            let argument = variable(var, arrow.param.clone(), found_span);
            bindings.push((Pat::ignored(span), unpacking(read, argument.clone())));
            params.push(Pat::var(var, Ty::unit(), span).consuming(arrow.consumes));
            args.push(argument);
            rest = arrow.result.clone();
        }
        // No value has any of the sizes that are left, so the function cannot depend on them.
        bindings.extend(
            hidden.into_iter().map(|size| (Pat::var(size, Ty::SIZE, span), size_constant(0, span))),
        );
        let call =
            if args.is_empty() { value } else { self.apply_to_terms(value, args, found_span)? };
        let body = block(bindings, call, rest.clone(), found_span);
        self.settle_types(first_meta)?;
        // The module type hides these too: they are the sizes of payloads that are absent.
        for slot in self.tables.size_metas.values_mut().skip(first_size) {
            slot.solution.get_or_insert_with(|| size_constant(0, span));
        }
        let function = Function { statics: wanted.1.params.clone(), params, declared: None, body };
        self.emit_definition(wanted.0, &function, &rest, &[]).map(drop)
    }

    /// Whether a use of a name has just these parameters as its arguments.
    fn passes_on(&self, value: &Term, params: &[VarId]) -> bool {
        let is_param = |(arg, &param): (&Arg, &VarId)| match arg {
            Arg::Type(ty) => matches!(self.tables.resolve(ty), Ty::Param(var) if var == param),
            Arg::Size(size) => self.tables.resolve_size(size).as_var() == Some(param),
        };
        let Kind::Var(_, args) = &value.kind else { return false };
        args.len() == params.len() && args.iter().zip(params).all(is_param)
    }
}
