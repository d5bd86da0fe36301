//! Shows types and sizes in messages, and explains why two types differ.

use kenaz_base::{Diagnostic, PrimType, Span};
use kenaz_syntax::ast::{Lifting, Literal, Name, RangeKind};

use super::{
    Arg, Arrow, Mismatch, Outline, Prims, Tables, Ty, Unique, VarKind, is_tuple, position_of,
};
use crate::scope::nearest;
use crate::term::{IndexForm, Kind, Term};
use crate::typed::VarId;

/// Prints the types of one message. It numbers the sizes that have no name.
pub struct Printer<'a> {
    tables: &'a Tables,
    unnamed: Vec<VarId>,
}

/// `(a, b)` or `{x: a, y: b}`, with `separator` after each field's name.
pub fn record_text(fields: &[(&str, String)], separator: &str) -> String {
    if is_tuple(fields.iter().map(|(name, _)| *name)) {
        let parts: Vec<&str> = fields.iter().map(|(_, part)| part.as_str()).collect();
        return format!("({})", parts.join(", "));
    }
    let parts: Vec<String> =
        fields.iter().map(|(name, part)| format!("{name}{separator}{part}")).collect();
    format!("{{{}}}", parts.join(", "))
}

fn describe_prims(prims: Prims) -> String {
    let classes = [
        ("{number}", Prims::such_that(PrimType::is_numeric)),
        ("{integer}", Prims::such_that(PrimType::is_integer)),
        ("{signed integer}", Prims::such_that(PrimType::is_signed)),
        ("{float}", Prims::such_that(PrimType::is_float)),
    ];
    match classes.into_iter().find(|&(_, class)| class == prims) {
        Some((name, _)) => name.to_string(),
        None if prims.contains(PrimType::F32) => "{number or bool}".to_string(),
        None => "{integer or bool}".to_string(),
    }
}

impl Printer<'_> {
    pub fn ty(&mut self, ty: &Ty) -> String {
        match self.tables.resolve(ty) {
            Ty::Prim(prim) => prim.to_string(),
            Ty::Param(var) => self.tables.vars[var].name.to_string(),
            Ty::Array(size, row) => format!("[{}]{}", self.dimension(&size), self.operand(&row)),
            Ty::Record(fields) => {
                let fields: Vec<_> =
                    fields.iter().map(|(name, ty)| (&**name, self.ty(ty))).collect();
                record_text(&fields, ": ")
            }
            Ty::Sum(constructors) => self.constructors(&constructors),
            Ty::Arrow(arrow) => self.arrow(&arrow),
            Ty::Exists(sizes, inner) => {
                let sizes: String =
                    sizes.iter().map(|&var| format!("[{}]", self.var(var))).collect();
                format!("?{sizes}.{}", self.ty(&inner))
            }
            Ty::Abstract(id, args) => {
                let args = args.iter().map(|arg| match arg {
                    Arg::Type(ty) => format!(" {}", self.argument(ty)),
                    Arg::Size(size) => format!(" [{}]", self.dimension(size)),
                });
                let args: String = args.collect();
                format!("{}{args}", self.tables.abstracts[id].name)
            }
            Ty::Meta(meta) => self.outline(&self.tables.type_metas[meta].outline),
        }
    }

    fn outline(&mut self, outline: &Outline) -> String {
        match outline {
            Outline::Any => "_".to_string(),
            Outline::OneOf(prims) => describe_prims(*prims),
            Outline::Constructors(known) => format!("{} | …", self.constructors(known)),
            Outline::Fields(known) => {
                let fields =
                    known.iter().map(|(name, ty)| format!("{name}: {}, ", self.ty(&ty[0])));
                format!("{{{}…}}", fields.collect::<String>())
            }
        }
    }

    fn constructors(&mut self, constructors: &[(Name, Vec<Ty>)]) -> String {
        let texts = constructors.iter().map(|(name, payload)| {
            let payload: String =
                payload.iter().map(|ty| format!(" {}", self.argument(ty))).collect();
            format!("#{name}{payload}")
        });
        texts.collect::<Vec<_>>().join(" | ")
    }

    fn arrow(&mut self, arrow: &Arrow) -> String {
        let star = |is_there: bool| if is_there { "*" } else { "" };
        let mut param = format!("{}{}", star(arrow.consumes), self.operand(&arrow.param));
        if let Some(binder) = arrow.binder {
            param = format!("({}: {param})", self.var(binder));
        }
        format!(
            "{param} -> {}{}",
            star(matches!(arrow.unique, Unique::Yes)),
            self.ty(&arrow.result)
        )
    }

    fn operand(&mut self, ty: &Ty) -> String {
        match self.tables.resolve(ty) {
            Ty::Arrow(_) | Ty::Sum(_) | Ty::Exists(..) => format!("({})", self.ty(ty)),
            _ => self.ty(ty),
        }
    }

    fn argument(&mut self, ty: &Ty) -> String {
        let ty = self.tables.resolve(ty);
        let applied = matches!(&ty, Ty::Abstract(_, args) if !args.is_empty());
        if applied || matches!(ty, Ty::Array(..)) {
            format!("({})", self.ty(&ty))
        } else {
            self.operand(&ty)
        }
    }

    pub fn var(&mut self, var: VarId) -> String {
        let name = &self.tables.vars[var].name;
        if &**name != "size" {
            return name.to_string();
        }
        if !self.unnamed.contains(&var) {
            self.unnamed.push(var);
        }
        format!("size#{}", self.unnamed.iter().take_while(|&&other| other != var).count() + 1)
    }

    fn dimension(&mut self, size: &Term) -> String {
        let unsolved = matches!(self.tables.resolve_size(size).kind, Kind::Meta(_));
        if unsolved { String::new() } else { self.size(size) }
    }

    fn size(&mut self, size: &Term) -> String {
        let size = self.tables.resolve_size(size);
        let parts: Vec<String> =
            size.children.iter().map(|child| self.size_operand(child)).collect();
        match &size.kind {
            Kind::Var(var, _) => self.var(*var),
            Kind::Literal(Literal::Int(value, _)) => value.to_string(),
            Kind::Literal(Literal::Float(value, _)) => format!("{value:?}"),
            Kind::Literal(Literal::Bool(value)) => value.to_string(),
            Kind::String(text) => format!("{text:?}"),
            Kind::Apply { infix: true } => format!("{} {} {}", parts[1], parts[0], parts[2]),
            Kind::Apply { infix: false } => parts.join(" "),
            Kind::Project(field) => format!("{}.{field}", parts[0]),
            Kind::Negate => format!("-{}", parts[0]),
            Kind::Not => format!("!{}", parts[0]),
            Kind::If => format!("if {} then {} else {}", parts[0], parts[1], parts[2]),
            Kind::Array => format!("[{}]", parts.join(", ")),
            Kind::Range(RangeKind::UpTo) if parts.len() == 2 => parts.join("..<"),
            Kind::Index(forms) if forms.iter().all(|&form| form == IndexForm::At) => {
                format!("{}[{}]", parts[0], parts[1..].join(", "))
            }
            Kind::Record(names) => {
                record_text(&names.iter().map(|name| &**name).zip(parts).collect::<Vec<_>>(), " = ")
            }
            Kind::Meta(_) => "_".to_string(),
            _ => "…".to_string(),
        }
    }

    fn size_operand(&mut self, size: &Term) -> String {
        match self.tables.resolve_size(size).kind {
            Kind::Apply { .. } | Kind::If | Kind::Negate | Kind::Range(_) => {
                format!("({})", self.size(size))
            }
            _ => self.size(size),
        }
    }

    /// Adds to an error what lies behind a mismatch.
    pub fn explain(&mut self, error: Diagnostic, mismatch: &Mismatch) -> Diagnostic {
        match mismatch {
            Mismatch::Types(expected, found) => self.explain_types(error, expected, found),
            Mismatch::Sizes(expected, found) => {
                let (a, b) = (self.size(expected), self.size(found));
                let error = [expected, found]
                    .into_iter()
                    .fold(error, |error, size| self.origin(error, size));
                error.help(format!("the sizes `{a}` and `{b}` are not the same expression")).help(
                    "if they are always equal, say so with `:>`, which is checked at run time",
                )
            }
            Mismatch::Circular => error.help("a type or size would have to contain itself"),
            Mismatch::Scope(var) => {
                let name = self.var(*var);
                error.label(self.tables.vars[*var].span, format!("`{name}` is bound here")).help(
                    format!("the type of something bound earlier would have to mention `{name}`"),
                )
            }
            Mismatch::Lifted(ty) => error.help(self.lifted(ty)),
            Mismatch::NoEquality(ty) => {
                error.help(format!("`{}` cannot be compared with `==`", self.ty(ty)))
            }
            Mismatch::VaryingSize => {
                error.help("the size of the function's result may not vary between calls here")
            }
            Mismatch::ExistentialParam => error
                .help(
                    "a function would take an array whose size is known only after another has run",
                )
                .help("apply them one at a time, as in `x |> f |> g`"),
            Mismatch::Consumes => {
                error.help("a function that consumes its argument is not allowed here")
            }
            Mismatch::NotUnique => {
                error.help("the function's result must be declared unique, with `*`")
            }
        }
    }

    fn lifted(&mut self, ty: &Ty) -> String {
        let what = match self.tables.lifting(ty) {
            _ if matches!(ty, Ty::Arrow(_)) => "is a function",
            Lifting::Functions => "may hold a function",
            _ => "may hide a size",
        };
        format!("`{}` {what}, which is not allowed here", self.ty(ty))
    }

    fn explain_types(&mut self, error: Diagnostic, expected: &Ty, found: &Ty) -> Diagnostic {
        let (a, b) = (self.ty(expected), self.ty(found));
        if let Some(meant) = self
            .meant_constructor(expected, found)
            .or_else(|| self.meant_constructor(found, expected))
        {
            return error.help(format!("did you mean `#{meant}`?"));
        }
        match (expected, found) {
            (Ty::Prim(to), Ty::Prim(from)) if to.is_numeric() && from.is_numeric() => {
                error.help(format!("`{to}.{from}` converts `{from}` to `{to}`"))
            }
            _ if a == b => error.help(format!("there are two different types named `{a}`")),
            _ if error.labels[0].text.contains(&format!("`{a}`")) => error,
            _ => error.help(format!("`{a}` and `{b}` do not match")),
        }
    }

    /// The constructor of `sum` that is nearest to one that `partial` has and it lacks.
    fn meant_constructor(&self, sum: &Ty, partial: &Ty) -> Option<Name> {
        let (Ty::Sum(all), Ty::Meta(meta)) = (sum, partial) else { return None };
        let Outline::Constructors(known) = &self.tables.type_metas[*meta].outline else {
            return None;
        };
        let (unknown, _) = known.iter().find(|(name, _)| position_of(all, name).is_none())?;
        nearest(unknown, all.iter().map(|(name, _)| name)).cloned()
    }

    /// Points at where a size, or the variables in it, came from.
    fn origin(&mut self, mut error: Diagnostic, size: &Term) -> Diagnostic {
        let mut vars = self.tables.size_mentions(size).vars;
        vars.retain(|&var| size.as_var() == Some(var) || !self.tables.is_global(var));
        let mut labels: Vec<_> = vars.into_iter().map(|var| self.var_origin(var)).collect();
        if labels.is_empty() && size.span.file == error.labels[0].span.file {
            labels.push((size.span, format!("the size `{}` comes from here", self.size(size))));
        }
        for (span, text) in labels {
            if error.labels.iter().all(|label| label.text != text || label.span != span) {
                error = error.label(span, text);
            }
        }
        error
    }

    pub fn var_origin(&mut self, var: VarId) -> (Span, String) {
        let name = self.var(var);
        let text = match self.tables.vars[var].kind {
            VarKind::Unknown(origin) => format!("`{name}`: {origin}"),
            _ => format!("`{name}` is bound here"),
        };
        (self.tables.vars[var].span, text)
    }
}

impl Tables {
    pub fn printer(&self) -> Printer<'_> {
        Printer { tables: self, unnamed: Vec::new() }
    }

    pub fn show(&self, ty: &Ty) -> String {
        self.printer().ty(ty)
    }

    pub fn too_early(&self, var: VarId, span: Span) -> Diagnostic {
        let mut printer = self.printer();
        let message =
            format!("the size `{}` is needed before it has been computed", printer.var(var));
        let (origin, text) = printer.var_origin(var);
        Diagnostic::error(span, message)
            .here("needed here")
            .label(origin, text)
            .help("bind the expression that gives the size with an earlier `let`")
    }

    /// Completes an error about a type that is not the expected one.
    pub fn mismatch_error(
        &self,
        error: Diagnostic,
        expected: &Ty,
        found: &Ty,
        why: &Mismatch,
    ) -> Diagnostic {
        let mut printer = self.printer();
        let text = format!("expected `{}`, found `{}`", printer.ty(expected), printer.ty(found));
        printer.explain(error.here(text), why)
    }
}
