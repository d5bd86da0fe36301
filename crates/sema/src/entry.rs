//! Checks entry points, and wraps each in a definition that reads and checks its arguments' sizes.

use kenaz_base::{Diagnostic, EntryParam, EntryStructure, EntryType, Signature, Span};
use kenaz_syntax::ast::{self, Attr, Pattern, PatternKind};

use crate::checker::{Checked, Checker, fail};
use crate::infer::unpacking;
use crate::spelling::{Spelling, Step, parenthesised};
use crate::term::{Function, Kind, Pat, Term, block, size_variable, term, variable};
use crate::typed::{Coercion, Entry, VarId};
use crate::types::{Arg, Global, Scheme, Ty, Unique, VarKind, record_text};

fn pattern_name(pattern: &Pattern) -> Option<&str> {
    match &pattern.kind {
        PatternKind::Name(name) => Some(name),
        PatternKind::Ascribed(inner, _) => pattern_name(inner),
        _ => None,
    }
}

fn is_all_unique(unique: &Unique) -> bool {
    match unique {
        Unique::Fields(fields) => fields.iter().all(is_all_unique),
        whole => whole.any(),
    }
}

fn attribute_text(attr: &Attr) -> String {
    match attr {
        Attr::Name(name) => name.clone(),
        Attr::Number(number) => number.to_string(),
        Attr::Compound(name, args) => {
            format!("{name}({})", args.iter().map(attribute_text).collect::<Vec<_>>().join(", "))
        }
    }
}

/// The `-- |` comment above the declaration whose name follows `before`.
fn doc_comment(before: &str) -> String {
    let above = before.lines().rev().skip(1).map(str::trim);
    let above = above.skip_while(|line| line.is_empty() || line.starts_with("#["));
    let mut lines: Vec<&str> = above.map_while(|line| line.strip_prefix("--")).collect();
    lines.truncate(lines.iter().rposition(|line| line.starts_with(" |")).map_or(0, |at| at + 1));
    let lines = lines.iter().rev().map(|line| line.strip_prefix(" |").unwrap_or(line));
    lines.map(|line| line.strip_prefix(' ').unwrap_or(line)).collect::<Vec<_>>().join("\n")
}

impl Checker<'_> {
    pub fn entry_point(
        &mut self,
        var: VarId,
        scheme: &Scheme,
        source: &ast::Function,
        attrs: &[Attr],
    ) -> Checked<()> {
        let ast::Ident { name, span } = &source.name;
        if let Some(&param) =
            scheme.params.iter().find(|&&param| self.tables.param_lifting(param).is_some())
        {
            return Err(Diagnostic::error(*span, "an entry point cannot be polymorphic")
                .label(self.tables.vars[param].span, "this could have any type")
                .into());
        }
        let mut sizes: Vec<VarId> = scheme.params.clone();
        for size in &mut sizes {
            let (name, span) = (self.tables.vars[*size].name.clone(), self.tables.vars[*size].span);
            *size = self.tables.new_var(name, span, VarKind::Named);
        }
        let statics: Vec<Arg> =
            sizes.iter().map(|&size| Arg::Size(size_variable(size, *span))).collect();
        let ty = self
            .tables
            .substitute(&scheme.ty, &scheme.params.iter().copied().zip(statics.clone()).collect());
        let mut written =
            source.lambda.result.as_ref().map(|it| self.spell(it)).unwrap_or_default();
        let mut rest = ty.clone();
        let (mut params, mut args, mut result_unique) = (Vec::new(), Vec::new(), false);
        while let Some(arrow) = self.tables.arrow(&rest) {
            let pattern = source.lambda.params.get(params.len());
            let param;
            (param, written) = match pattern {
                Some(pattern) => (self.spell_pattern(pattern), written),
                None => (written.part(Step::Param), written.part(Step::Result)),
            };
            let at = pattern.map_or(*span, |pattern| pattern.span);
            let name =
                pattern.and_then(pattern_name).map_or(format!("in{}", params.len()), String::from);
            let arg =
                variable(self.tables.new_var(&*name, at, VarKind::Named), arrow.param.clone(), at);
            params.push(EntryParam {
                name,
                ty: self.entry_type(&arrow.param, param, at)?,
                consumed: arrow.consumes,
            });
            rest = arrow.binder.map_or(arrow.result.clone(), |it| {
                self.tables.with_size(&arrow.result, it, arg.clone())
            });
            result_unique = is_all_unique(&arrow.unique);
            args.push(arg);
        }
        let result = self.entry_type(&rest, written, *span)?;
        let callee = term(Kind::Var(var, statics), Vec::new(), ty, *span);
        let function = self.wrapper(callee, args, &params, sizes)?;
        let wrapper = self.tables.new_var(name.clone(), *span, VarKind::Global(Global::Specified));
        let def = self.emit_definition(wrapper, &function, &rest, &[])?;
        let before = &self.loader.sources.file(span.file).text[..span.start as usize];
        let signature = Signature {
            name: name.to_string(),
            doc: doc_comment(before),
            attributes: attrs.iter().map(attribute_text).collect(),
            params,
            result,
            result_unique,
        };
        self.entries.push(Entry { signature, span: *span, def });
        Ok(())
    }

    fn wrapper(
        &mut self,
        callee: Term,
        mut args: Vec<Term>,
        params: &[EntryParam],
        mut sizes: Vec<VarId>,
    ) -> Checked<Function> {
        let span = callee.span;
        let (mut patterns, mut reads, mut checks) = (Vec::new(), Vec::new(), Vec::new());
        for (arg, param) in args.iter_mut().zip(params) {
            // Typeless patterns: an argument's sizes are not to be trusted before they are checked.
            patterns.extend(
                arg.as_var()
                    .map(|var| Pat::var(var, Ty::unit(), arg.span).consuming(param.consumed)),
            );
            let read = sizes
                .extract_if(.., |&mut size| {
                    self.tables.size_places(&arg.ty).iter().any(|(it, _)| it.as_var() == Some(size))
                })
                .collect();
            reads.push((Pat::ignored(span), unpacking(read, arg.clone())));
            if !matches!(self.tables.resolve(&arg.ty), Ty::Prim(_)) {
                let checked = self.tables.new_var(&*param.name, arg.span, VarKind::Named);
                let check = term(
                    Kind::Coerce(Coercion::EntryArgument),
                    vec![arg.clone()],
                    arg.ty.clone(),
                    arg.span,
                );
                checks.push((Pat::var(checked, Ty::unit(), arg.span), check));
                *arg = variable(checked, arg.ty.clone(), arg.span);
            }
        }
        if let Some(&size) = sizes.first() {
            return Err(Diagnostic::error(
                self.tables.vars[size].span,
                "the caller of an entry point cannot supply this size",
            )
            .help(
                "it must be the whole size of an array among the parameters, or an `i64` parameter",
            )
            .into());
        }
        reads.extend(checks);
        let call = match args.is_empty() {
            true => callee,
            false => {
                term(Kind::Apply { infix: false }, [vec![callee], args].concat(), Ty::unit(), span)
            }
        };
        Ok(Function {
            statics: Vec::new(),
            params: patterns,
            declared: None,
            body: block(reads, call, Ty::unit(), span),
        })
    }

    fn entry_type(&self, ty: &Ty, source: Spelling, span: Span) -> Checked<EntryType> {
        let (name, structure) = match self.tables.reveal(ty) {
            Ty::Prim(prim) => (prim.to_string(), EntryStructure::Prim(prim)),
            Ty::Exists(_, inner) => {
                self.entry_type(&inner, source.clone(), span).map(|it| (it.name, it.structure))?
            }
            Ty::Array(_, row) => {
                let array = self.entry_type(&row, source.part(Step::Row), span)?.array(1);
                (array.name, array.structure)
            }
            Ty::Record(fields) => {
                let fields = fields.iter().map(|(name, ty)| {
                    Ok((
                        name.to_string(),
                        self.entry_type(ty, source.part(Step::Field(name.to_string())), span)?,
                    ))
                });
                let fields = fields.collect::<Checked<Vec<_>>>()?;
                let names: Vec<_> =
                    fields.iter().map(|(name, ty)| (name.as_str(), ty.name.clone())).collect();
                (record_text(&names, ": "), EntryStructure::Record(fields))
            }
            Ty::Sum(constructors) => self.entry_sum(&constructors, &source, span)?,
            _ => {
                let text = format!("an entry point cannot take or give `{}`", self.tables.show(ty));
                return fail(span, text);
            }
        };
        let hidden = if let Ty::Abstract(id, _) = self.tables.resolve(ty) {
            Some(&self.tables.abstracts[id].name)
        } else {
            None
        };
        let is_primitive = hidden.is_none() && matches!(structure, EntryStructure::Prim(_));
        let name = source.name.filter(|_| !is_primitive).or(hidden.cloned()).unwrap_or(name);
        Ok(EntryType { name, is_abstract: hidden.is_some(), structure })
    }

    fn entry_sum(
        &self,
        constructors: &[(ast::Name, Vec<Ty>)],
        source: &Spelling,
        span: Span,
    ) -> Checked<(String, EntryStructure)> {
        let (mut texts, mut all) = (Vec::new(), Vec::new());
        for (name, payload) in constructors {
            let payload = payload
                .iter()
                .enumerate()
                .map(|(at, ty)| {
                    self.entry_type(ty, source.part(Step::Payload(name.to_string(), at)), span)
                })
                .collect::<Checked<Vec<_>>>()?;
            texts.push(payload.iter().fold(format!("#{name}"), |text, ty| {
                format!("{text} {}", parenthesised(ty.name.clone()))
            }));
            all.push((name.to_string(), payload));
        }
        Ok((texts.join(" | "), EntryStructure::Sum(all)))
    }
}
