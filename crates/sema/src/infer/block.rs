//! Infers `let`, and takes the names that it binds out of its type.

use kenaz_base::{Diagnostic, Span};
use kenaz_syntax::ast::{self, Binding, Exp, Ident, Lifting, Pattern};
use rustc_hash::FxHashSet;

use super::pattern::bound_names;
use crate::checker::{Checked, Checker, distinct};
use crate::scope::{Item, Space};
use crate::term::{Function, Kind, Pat, Term, block, term};
use crate::types::{Horizon, Scheme, Ty, VarKind};

impl Checker<'_> {
    pub(super) fn block(&mut self, bindings: &[Binding], body: &Exp, span: Span) -> Checked<Term> {
        let bindings = bindings.iter().map(|binding| match binding {
            Binding::Value { sizes, pattern, value } => self.value_binding(sizes, pattern, value),
            Binding::Function(function) => self.local_function(function),
        });
        let bindings = bindings.collect::<Checked<Vec<_>>>()?;
        let body = self.infer(body)?;
        Ok(self.leave_block(bindings, body, span))
    }

    /// Where the body's type mentions a name, it gets the name's value if that can be a size.
    pub(super) fn leave_block(
        &mut self,
        bindings: Vec<(Pat, Term)>,
        body: Term,
        span: Span,
    ) -> Term {
        let mut ty = body.ty.clone();
        let mut mentioned: FxHashSet<_> = self.tables.mentions(&ty).vars.into_iter().collect();
        for (pattern, value) in bindings.iter().rev() {
            if let Some(var) = pattern.name().filter(|var| mentioned.contains(var))
                && self.tables.can_be_size(value)
            {
                let inlined = self.tables.with_size(&ty, var, value.clone());
                if self
                    .tables
                    .shape_sizes(&inlined)
                    .iter()
                    .all(|size| self.tables.can_be_size(size))
                {
                    mentioned.extend(self.tables.size_mentions(value).vars);
                    ty = inlined;
                }
            }
            self.forget_names(pattern);
        }
        block(bindings, body, ty, span)
    }

    /// The variables keep their values, and become sizes like any other that has no name.
    pub(super) fn forget_names(&mut self, pattern: &Pat) {
        if let Some(var) = pattern.name() {
            self.tables.vars[var].kind = VarKind::Unknown("it is bound here, and is out of scope");
        }
        pattern.parts().iter().for_each(|part| self.forget_names(part));
    }

    fn value_binding(
        &mut self,
        sizes: &[Ident],
        pattern: &Pattern,
        value: &Exp,
    ) -> Checked<(Pat, Term)> {
        let value = self.infer(value)?;
        if sizes.is_empty() {
            return Ok((self.bind_pattern(pattern, &value.ty)?, value));
        }
        let mut names = sizes.to_vec();
        bound_names(pattern, &mut names);
        distinct("variable", &names)?;
        let metas: Vec<Term> = sizes.iter().map(|size| self.tables.fresh_size(size.span)).collect();
        for (size, meta) in sizes.iter().zip(&metas) {
            self.scopes.bind(Space::Terms, size.name.clone(), Item::Size(meta.clone()));
        }
        let ty = self.tables.fresh_type(Lifting::Functions, pattern.span);
        let pattern = self.bind_pattern(pattern, &ty)?;
        let shape: Vec<String> =
            self.tables.shape_sizes(&ty).iter().map(|it| self.tables.size_key(it)).collect();
        if let Some((size, _)) =
            sizes.iter().zip(&metas).find(|(_, it)| !shape.contains(&self.tables.size_key(it)))
        {
            let error =
                Diagnostic::error(size.span, format!("nothing gives `{}` a value", size.name));
            return Err(error
                .label(pattern.span, "it is not the size of an array in this pattern")
                .into());
        }
        self.expect(&ty, &value.ty, value.span, "this value does not fit the pattern")?;
        Ok((pattern, value))
    }

    fn local_function(&mut self, source: &ast::Function) -> Checked<(Pat, Term)> {
        let Ident { name, span } = &source.name;
        let since = self.tables.mark(*span);
        let (mut function, ty) = self.scoped(|inner| {
            let head = inner.function_head(&source.type_params, &source.lambda, None)?;
            inner.reject_hidden_sizes_in_result(&head, &source.lambda)?;
            inner.function_body(head, &source.lambda)
        })?;
        self.require_used_sizes(&function.statics, &ty)?;
        self.generalise_sizes(&mut function, since);
        let var = self.tables.new_var(name.clone(), *span, VarKind::Named);
        self.tables.vars[var].unused = true;
        let scheme = Scheme { params: function.statics.clone(), ty: ty.clone() };
        self.scopes.bind(Space::Terms, name.clone(), Item::Value(var, scheme.into()));
        let whole = span.to(source.lambda.body.span);
        let value = term(Kind::Lambda(function.into()), Vec::new(), Ty::clone(&ty), whole);
        Ok((Pat::var(var, ty, *span), value))
    }

    /// Makes a size parameter of each size of a parameter that nothing outside constrains.
    fn generalise_sizes(&mut self, function: &mut Function, since: Horizon) {
        let open: Vec<_> =
            function.params.iter().map(|param| self.tables.mentions(&param.ty)).collect();
        // An unsolved type is shared by all uses of the function, with the sizes in its outline.
        let unsolved = open.iter().flat_map(|mentions| &mentions.types);
        let shared: Vec<_> =
            unsolved.flat_map(|&meta| self.tables.mentions(&Ty::Meta(meta)).sizes).collect();
        for meta in open.into_iter().flat_map(|mentions| mentions.sizes) {
            let slot = &self.tables.size_metas[meta];
            if slot.solution.is_none() && slot.horizon >= since && !shared.contains(&meta) {
                function.statics.push(self.tables.solve_with_variable(
                    meta,
                    VarKind::Named,
                    slot.span,
                ));
            }
        }
    }
}
