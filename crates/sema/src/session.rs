//! Checks declarations and expressions one line at a time, each in the scope of those before it.

use std::io;
use std::path::Path;
use std::rc::Rc;

use cranelift_entity::EntityRef;
use kenaz_base::{Diagnostic, FileId, Sources};
use kenaz_syntax::ast::{Dec, Exp, ExpKind, Function, Ident, Lambda};

use crate::checker::{Checked, Checker, Failure};
use crate::modules::{Module, Place};
use crate::prune;
use crate::scope::{Item, Members, Scope, Space};
use crate::typed::{DefId, Program, VarId};
use crate::types::{Global, Scheme, VarKind};

/// A method that gives `None` has found an error, which is among [`Session::take_diagnostics`].
pub struct Session {
    checker: Checker<'static>,
    scope: Scope,
    /// Every definition so far. The checker borrows them while it adds to them.
    program: Program,
}

/// What remains to be run of a line.
pub struct Evaluation {
    /// The definitions that its values need, in order.
    pub needs: Vec<DefId>,
    /// For an expression, its definition. That is a constant, or else gives a function.
    pub result: Option<DefId>,
    scope: Scope,
}

enum Line {
    Declarations(Vec<Dec>),
    Expression(Exp),
}

/// `let` opens both a declaration and an expression, so the error is that of the longer parse.
fn parse_line(file: FileId, text: &str) -> Result<Line, Vec<Diagnostic>> {
    let (decs, errors) = kenaz_syntax::parse(file, text);
    let Some(first) = errors.first() else { return Ok(Line::Declarations(decs)) };
    match kenaz_syntax::parse_expression(file, text) {
        Ok(exp) => Ok(Line::Expression(exp)),
        Err(error) if error.labels[0].span >= first.labels[0].span => Err(vec![error]),
        Err(_) => Err(errors),
    }
}

impl Checker<'_> {
    fn expression(&mut self, body: Exp) -> Checked<(VarId, Rc<Scheme>)> {
        let name = Ident { name: "it".into(), span: body.span };
        let lambda = Lambda { params: Vec::new(), result: None, body };
        let function = Function { name, type_params: Vec::new(), lambda };
        match self.value_declaration(&function, &[], false, Place::File)? {
            Item::Value(var, scheme) => Ok((var, scheme)),
            _ => Err(Failure::Reported),
        }
    }

    fn closed_expression(&mut self, exp: Exp) -> Checked<VarId> {
        let span = exp.span;
        let (var, scheme) = self.expression(exp)?;
        if scheme.params.is_empty() || self.tables.arrow(&scheme.ty).is_some() {
            return Ok(var);
        }
        Err(Diagnostic::error(span, "the type of this is ambiguous")
            .here(format!("all that is known is `{}`", self.tables.show(&scheme.ty)))
            .help("state it, as in `[] : [0]i32`")
            .into())
    }

    fn definition_of(&self, var: VarId) -> Option<DefId> {
        match self.tables.vars[var].kind {
            VarKind::Global(Global::Defined(def)) => Some(def),
            _ => None,
        }
    }
}

impl Session {
    /// Its scope is the prelude. `read` gives the text of an imported file.
    pub fn new(read: impl FnMut(&Path) -> io::Result<String> + 'static) -> Session {
        let mut checker = Checker::new(Sources::default(), Box::new(read));
        checker.trusted = false;
        Session { scope: checker.loader.outermost, checker, program: Program::default() }
    }

    pub fn program(&self) -> &Program {
        &self.program
    }

    pub fn sources(&self) -> &Sources {
        &self.checker.loader.sources
    }

    pub fn take_diagnostics(&mut self) -> Vec<Diagnostic> {
        std::mem::take(&mut self.checker.diagnostics)
    }

    fn check<T>(&mut self, check: impl FnOnce(&mut Checker) -> Checked<T>) -> Option<T> {
        let Session { checker, program, scope } = self;
        std::mem::swap(&mut checker.defs, &mut program.defs);
        let result = checker.within(*scope, check).map_err(|failure| checker.report(failure));
        std::mem::swap(&mut checker.defs, &mut program.defs);
        let new_vars = checker.tables.vars.values().skip(program.var_names.len());
        new_vars.for_each(|var| _ = program.var_names.push(var.name.to_string()));
        result.ok().filter(|_| !checker.has_errors())
    }

    /// Goes on from the end of a file, whose `local` names are thus in scope too.
    pub fn load(&mut self, path: &Path, text: &str) -> Option<()> {
        self.scope = self.check(|checker| {
            checker.check_file(path, text, Place::Program)?;
            Ok(checker.loader.last_scope)
        })?;
        Some(())
    }

    /// Checks declarations or an expression. Messages call the text `name`.
    pub fn check_line(&mut self, name: &str, text: &str) -> Option<Evaluation> {
        let file = self.checker.loader.add_line(name, text);
        let line = parse_line(file, text).map_err(|it| self.checker.diagnostics.extend(it)).ok()?;
        self.check(|checker| {
            let (roots, result) = match line {
                Line::Expression(exp) => {
                    let var = checker.closed_expression(exp)?;
                    (vec![var], checker.definition_of(var))
                }
                Line::Declarations(decs) => {
                    let members = checker.declarations(&decs, Place::File);
                    let values = members.items.values().filter_map(|item| match item {
                        Item::Value(var, _) => Some(*var),
                        _ => None,
                    });
                    (values.collect(), None)
                }
            };
            let roots: Vec<_> =
                roots.into_iter().filter_map(|it| checker.definition_of(it)).collect();
            let reached = prune::reached(&mut checker.defs, roots.into_iter());
            let needs = checker.defs.keys().filter(|def| reached[def.index()]).collect();
            Ok(Evaluation { needs, result, scope: checker.scopes.capture() })
        })
    }

    /// Lets later lines see what this one declares.
    pub fn accept(&mut self, line: Evaluation) {
        if line.result.is_none() {
            self.scope = line.scope;
        }
    }

    pub fn type_of(&mut self, name: &str, text: &str) -> Option<String> {
        let file = self.checker.loader.add_line(name, text);
        self.check(|checker| {
            let exp = kenaz_syntax::parse_expression(file, text)?;
            let scheme = checker
                .declared_scheme(&exp)
                .map_or_else(|| checker.expression(exp).map(|it| it.1), Ok)?;
            Ok(checker.tables.show(&scheme.ty))
        })
    }

    /// The values and modules in the module that `qualifiers` lead to, or else in scope, sorted.
    pub fn names(&mut self, qualifiers: &[&str]) -> Vec<String> {
        let names = self.check(|checker| Ok(checker.names_in(qualifiers))).flatten();
        let mut names: Vec<String> = names.into_iter().flatten().collect();
        names.sort();
        names.dedup();
        names
    }
}

impl Checker<'_> {
    /// The type that a name was declared with, which keeps the names of its parameters.
    fn declared_scheme(&mut self, exp: &Exp) -> Option<Rc<Scheme>> {
        let ExpKind::Path(path) = &exp.kind else { return None };
        match self.lookup_path(Space::Terms, path) {
            Ok(Item::Value(_, scheme)) => Some(scheme),
            _ => None,
        }
    }

    fn names_in(&mut self, qualifiers: &[&str]) -> Option<Vec<String>> {
        let Some((first, rest)) = qualifiers.split_first() else {
            return Some(
                self.scopes.visible(Space::Terms).iter().map(|it| it.to_string()).collect(),
            );
        };
        let key = |name: &str| (Space::Terms, name.into());
        let mut members = self.as_structure(self.scopes.find(&key(first))?.clone())?;
        for name in rest {
            members = self.as_structure(members.items.get(&key(name))?.clone())?;
        }
        let terms = members.items.keys().filter(|(space, _)| *space == Space::Terms);
        Some(terms.map(|(_, name)| name.to_string()).collect())
    }

    fn as_structure(&mut self, item: Item) -> Option<Rc<Members>> {
        let Item::Module(module) = item else { return None };
        if let Module::Structure(members) = self.force(module) { Some(members) } else { None }
    }
}
