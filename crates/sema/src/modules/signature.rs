//! Elaborates a module type into a module that has new abstract types and values with no bodies.

use std::cell::OnceCell;

use kenaz_base::Diagnostic;
use kenaz_syntax::ast::{
    Ident, Path, SignatureExp, SignatureKind, Spec, TypeBinding, TypeExp, TypeParam,
};
use rustc_hash::FxHashSet;

use super::{Body, Module};
use crate::checker::{Checked, Checker, fail};
use crate::scope::{Item, Key, Members, Space};
use crate::types::{AbstractId, AbstractType, Global, Scheme, Ty, TypeDef, Unique, VarKind};

pub struct Specified {
    pub module: Module,
    /// The types that a matching module has to define.
    pub abstracts: Vec<AbstractId>,
}

impl Checker<'_> {
    pub fn signature(&mut self, source: &SignatureExp) -> Checked<Specified> {
        match &source.kind {
            SignatureKind::Path(path) => match self.lookup_path(Space::Signatures, path)? {
                Item::Signature(named, scope) => {
                    self.trusting(true, |it| it.within(scope, |it| it.signature(&named)))
                }
                _ => fail(source.span, "this is not a module type"),
            },
            SignatureKind::Specs(specs) => self.scoped(|inner| inner.specs(specs)),
            SignatureKind::With(base, path, params, ty) => self.refine(base, path, params, ty),
            SignatureKind::Arrow(param, param_type, result) => {
                let body = Body::Specified(result.clone(), OnceCell::new());
                Ok(Specified {
                    module: self.parametric(param.as_ref(), param_type, body)?,
                    abstracts: Vec::new(),
                })
            }
        }
    }

    fn specs(&mut self, specs: &[Spec]) -> Checked<Specified> {
        let (mut members, mut abstracts, mut own) =
            (Members::default(), Vec::new(), FxHashSet::default());
        for spec in specs {
            let (space, name, item) = match spec {
                Spec::Value(name, params, ty) => {
                    (Space::Terms, name, self.value_spec(name, params, ty)?)
                }
                Spec::Type(binding, source) => {
                    let definition = match source {
                        Some(source) => self.abbreviation(binding, source)?,
                        None => self.abstract_type(binding)?,
                    };
                    abstracts.extend(definition.declares);
                    (Space::Types, &binding.name, Item::Type(definition.into()))
                }
                Spec::Module(name, source) => {
                    let inner = self.signature(source)?;
                    self.qualify(inner.abstracts.iter().copied(), name);
                    abstracts.extend(inner.abstracts);
                    (Space::Terms, name, Item::Module(inner.module))
                }
                Spec::Include(source) => {
                    let included = self.signature(source)?;
                    abstracts.extend(included.abstracts);
                    for (key, item) in &self.structure(included.module, source.span)?.items {
                        self.add_spec(&mut members, &mut abstracts, key.clone(), item.clone());
                    }
                    continue;
                }
            };
            if !own.insert((space, name.name.clone())) {
                return fail(name.span, format!("`{}` is specified twice", name.name));
            }
            self.add_spec(&mut members, &mut abstracts, (space, name.name.clone()), item);
        }
        Ok(Specified { module: Module::Structure(members.into()), abstracts })
    }

    /// A type that is specified again, by an `include`, is still one type.
    fn add_spec(
        &mut self,
        members: &mut Members,
        abstracts: &mut Vec<AbstractId>,
        key: Key,
        item: Item,
    ) {
        if let (Some(Item::Type(old)), Item::Type(new)) = (members.items.get(&key), &item)
            && let Some(id) = old.declares.filter(|id| abstracts.contains(id))
            && self.same_params(old, new).is_ok()
        {
            if self.tables.mentions_abstract(&new.ty, id) {
                return;
            }
            abstracts.retain(|&other| other != id);
            let shadowed = &mut self.tables.abstracts[id];
            (shadowed.definition, shadowed.transparent) = (Some(new.clone()), true);
        }
        self.scopes.bind(key.0, key.1.clone(), item.clone());
        members.items.insert(key, item);
    }

    fn value_spec(
        &mut self,
        name: &Ident,
        params: &[TypeParam],
        source: &TypeExp,
    ) -> Checked<Item> {
        let mut anonymous = Vec::new();
        let scheme = self.scoped(|inner| -> Checked<_> {
            Ok(Scheme {
                params: inner.bind_type_params(params)?,
                ty: inner.written_type(source, &mut anonymous)?.ty,
            })
        })?;
        if let Some(&var) = anonymous.first() {
            return Err(Diagnostic::error(self.tables.vars[var].span, "this size needs a name")
                .help(format!("give `{0}` a size parameter, as in `val {0} [n]`", name.name))
                .into());
        }
        let var =
            self.tables.new_var(name.name.clone(), name.span, VarKind::Global(Global::Specified));
        Ok(Item::Value(var, scheme.into()))
    }

    fn abstract_type(&mut self, binding: &TypeBinding) -> Checked<TypeDef> {
        let params = self.scoped(|inner| inner.bind_type_params(&binding.params))?;
        let (name, lifting) = (binding.name.name.to_string(), binding.lifting);
        let id = self.tables.abstracts.push(AbstractType {
            name,
            lifting,
            definition: None,
            transparent: false,
        });
        let ty =
            Ty::Abstract(id, params.iter().map(|&param| self.tables.param_as_arg(param)).collect());
        Ok(TypeDef {
            params,
            lifting,
            ty,
            unique: Unique::No,
            declares: Some(id),
            spelling: Default::default(),
        })
    }

    /// `base with path params = source`
    fn refine(
        &mut self,
        base: &SignatureExp,
        path: &Path,
        params: &[TypeParam],
        source: &TypeExp,
    ) -> Checked<Specified> {
        let mut specified = self.signature(base)?;
        let mut item = Item::Module(specified.module.clone());
        let mut owner = &Ident {
            name: self.loader.sources.text(base.span).lines().next().unwrap_or_default().into(),
            span: base.span,
        };
        for qualifier in &path.qualifiers {
            item = self.member(item, owner, Space::Terms, qualifier)?;
            owner = qualifier;
        }
        let declared = match self.member(item, owner, Space::Types, &path.last)? {
            Item::Type(declared)
                if declared.declares.is_some_and(|id| specified.abstracts.contains(&id)) =>
            {
                declared
            }
            _ => {
                return fail(
                    path.span(),
                    format!("`{}` is not an abstract type here", path.last.name),
                );
            }
        };
        let definition = self.type_definition(params, source)?;
        if let Err(reason) = self.same_params(&declared, &definition) {
            return Err(Diagnostic::error(
                source.span,
                format!("this cannot define `{}`", path.last.name),
            )
            .help(reason)
            .into());
        }
        specified.abstracts.retain(|&id| Some(id) != declared.declares);
        if let Some(refined) = declared.declares.map(|id| &mut self.tables.abstracts[id]) {
            (refined.definition, refined.transparent) = (Some(definition.into()), true);
        }
        Ok(specified)
    }
}
