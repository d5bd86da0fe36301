//! The Rust type for each type of an entry point, and the definitions of those that are new.

use std::collections::HashSet;

use heck::{ToSnakeCase, ToUpperCamelCase};
use kenaz_base::{EntryStructure, EntryType, Part, PrimType};

use crate::{Rank, Rank5};

pub const ALLOWED: &str = "#[allow(unused, missing_docs, clippy::all, clippy::pedantic)]";
const LONGEST_TUPLE: usize = 8;
const KEYWORDS: &str = "abstract as async await become box break const continue crate do dyn else enum \
    extern false final fn for gen if impl in let loop macro match mod move mut override priv pub ref \
    return self Self static struct super trait true try type typeof unsafe unsized use virtual where \
    while yield";

/// Makes identifiers, no two alike.
pub struct Names(HashSet<String>);

impl Names {
    pub fn without(taken: &[&str]) -> Names {
        Names(KEYWORDS.split(' ').chain(taken.iter().copied()).map(String::from).collect())
    }

    pub fn value(&mut self, name: &str) -> String {
        self.unique(name.to_snake_case(), "value_")
    }

    fn of_type(&mut self, name: &str) -> String {
        self.unique(name.to_upper_camel_case(), "Type")
    }

    fn unique(&mut self, mut name: String, prefix: &str) -> String {
        name.retain(|letter| letter.is_ascii_alphanumeric() || letter == '_');
        if !name.starts_with(|letter: char| letter.is_ascii_alphabetic()) {
            name.insert_str(0, prefix);
        }
        // A struct's twin has its name and `Expr`.
        while self.0.contains(&name) || self.0.contains(&format!("{name}Expr")) {
            name.push('_');
        }
        self.0.extend([name.clone(), format!("{name}Expr")]);
        name
    }
}

#[derive(Clone)]
pub struct Type {
    /// The `V` of `Argument<V>`.
    pub value: String,
    pub output: String,
    /// An expression that takes it from `results`.
    pub take: String,
}

impl Type {
    fn element(name: String) -> Type {
        let value = format!("<{name} as ::kenaz::Element>::Expr");
        Type { value, take: format!("results.element::<{name}>()"), output: name }
    }

    fn defined(name: &str, take: String) -> Type {
        Type { value: name.into(), output: name.into(), take }
    }
}

pub struct Types {
    known: Vec<(EntryType, Type)>,
    names: Names,
    pub definitions: String,
}

impl Default for Types {
    fn default() -> Types {
        Types { known: Vec::new(), names: Names::without(&["Program"]), definitions: String::new() }
    }
}

fn list<T>(items: impl IntoIterator<Item = T>, each: impl FnMut(T) -> String) -> String {
    items.into_iter().map(each).collect::<Vec<_>>().join(", ")
}

/// Whether it is made of scalars alone, in records and tuples.
fn is_element(ty: &EntryType) -> bool {
    match &ty.structure {
        _ if ty.is_abstract => false,
        EntryStructure::Prim(_) => true,
        EntryStructure::Record(fields) => {
            !fields.is_empty() && fields.iter().all(|(_, field)| is_element(field))
        }
        EntryStructure::Array(_) | EntryStructure::Sum(_) => false,
    }
}

impl Types {
    pub fn of(&mut self, ty: &EntryType) -> Type {
        if let Some((_, known)) = self.known.iter().find(|(it, _)| it == ty) {
            return known.clone();
        }
        let new = match &ty.structure {
            _ if ty.is_abstract => self.opaque(ty),
            EntryStructure::Prim(PrimType::F16) => Type::element("::kenaz::__private::f16".into()),
            EntryStructure::Prim(prim) => Type::element(prim.to_string()),
            EntryStructure::Array(_) => self.array(ty),
            EntryStructure::Record(_) if ty.is_unit() => {
                Type::defined("()", "results.unit()".into())
            }
            EntryStructure::Record(fields)
                if ty.is_tuple() && (2..=LONGEST_TUPLE).contains(&fields.len()) =>
            {
                self.tuple(fields)
            }
            EntryStructure::Record(fields) => self.record(ty, fields),
            EntryStructure::Sum(cases) if cases.iter().flat_map(|it| &it.1).all(is_element) => {
                self.sum(ty)
            }
            EntryStructure::Sum(_) => self.opaque(ty),
        };
        self.known.push((ty.clone(), new.clone()));
        new
    }

    fn define(&mut self, ty: &EntryType, item: &str) {
        let doc = format!("Futhark's `{}`.", ty.name);
        self.definitions += &format!("\n#[doc = {doc:?}]\n{ALLOWED}\n{item}\n");
    }

    fn implement_argument(&mut self, name: &str, body: &str) {
        self.definitions += &format!(
            "\n{ALLOWED}\nimpl ::kenaz::Argument<{name}> for {name} {{\n    \
             fn pass<'a>(&'a self, arguments: &mut ::kenaz::__private::Arguments<'a>) \
             -> ::kenaz::Result<()> {{\n        {body}\n    }}\n}}\n"
        );
    }

    fn array(&mut self, ty: &EntryType) -> Type {
        let (element, rank) = ty.element();
        let mut rows = std::iter::successors(Some(ty), |ty| match &ty.structure {
            EntryStructure::Array(row) => Some(&**row),
            _ => None,
        });
        if !is_element(element) || rank > Rank5::AXES || rows.any(|row| row.is_abstract) {
            return self.opaque(ty);
        }
        let parameters = format!("<{}, ::kenaz::Rank{rank}>", self.of(element).output);
        let value = format!("::kenaz::Array{parameters}");
        let take = format!("<{value} as ::kenaz::Value>::output(results)?");
        Type { value, output: format!("::kenaz::Buffer{parameters}"), take }
    }

    fn tuple(&mut self, fields: &[(String, EntryType)]) -> Type {
        let parts: Vec<Type> = fields.iter().map(|(_, field)| self.of(field)).collect();
        let each =
            |text: fn(&Type) -> &String| format!("({})", list(&parts, |it| text(it).clone()));
        Type {
            value: each(|part| &part.value),
            output: each(|part| &part.output),
            take: each(|part| &part.take),
        }
    }

    fn record(&mut self, ty: &EntryType, fields: &[(String, EntryType)]) -> Type {
        let (name, mut names) = (self.names.of_type(&ty.name), Names::without(&[]));
        let fields: Vec<(String, Type)> =
            fields.iter().map(|(field, ty)| (names.value(field), self.of(ty))).collect();
        let declared = list(&fields, |(field, ty)| format!("pub {field}: {}", ty.output));
        let item = format!("pub struct {name} {{ {declared} }}");
        if is_element(ty) {
            let derives = "#[derive(Clone, Copy, Debug, PartialEq, ::kenaz::Element)]";
            self.define(ty, &format!("{derives}\n{item}"));
            return Type::element(name);
        }
        self.define(ty, &item);
        let passes = fields.iter().map(|(field, ty)| {
            format!("::kenaz::Argument::<{}>::pass(&self.{field}, arguments)?; ", ty.value)
        });
        self.implement_argument(
            &name,
            &(passes.collect::<String>() + "::core::result::Result::Ok(())"),
        );
        let taken = list(&fields, |(field, ty)| format!("{field}: {}", ty.take));
        Type::defined(&name, format!("{name} {{ {taken} }}"))
    }

    fn sum(&mut self, ty: &EntryType) -> Type {
        let (name, mut names) = (self.names.of_type(&ty.name), Names::without(&[]));
        let (count, slots) = (ty.leaves().len(), "::kenaz::__private::Slots");
        let (mut declared, mut passes, mut takes) = (Vec::new(), String::new(), String::new());
        for (tag, (constructor, parts)) in ty.constructors().iter().enumerate() {
            let variant = names.of_type(constructor);
            let payload = |each: &mut dyn FnMut(usize, &Part) -> String| match parts.len() {
                0 => String::new(),
                _ => format!("({})", list(parts.iter().enumerate(), |(at, part)| each(at, part))),
            };
            declared.push(variant.clone() + &payload(&mut |_, part| self.of(part.ty).output));
            let pattern = payload(&mut |at, _| format!("part{at}"));
            let fills = parts.iter().enumerate();
            let fills: String =
                fills.map(|(at, it)| format!(".with(part{at}, &{:?})", it.leaves)).collect();
            passes += &format!("Self::{variant}{pattern} => {slots}::new({count}, {tag}){fills}, ");
            let taken = payload(&mut |_, part| format!("slots.get(&{:?})", part.leaves));
            takes += &format!("{tag} => {name}::{variant}{taken}, ");
        }
        let derives = "#[derive(Clone, Copy, Debug, PartialEq)]";
        self.define(ty, &format!("{derives}\npub enum {name} {{ {} }}", declared.join(", ")));
        let types =
            list(ty.leaves(), |it| format!("::kenaz::__private::PrimType::{:?}", it.element));
        self.implement_argument(
            &name,
            &format!("match *self {{ {passes} }}.pass(&[{types}], arguments)"),
        );
        let cases = format!("match slots.tag() {{ {takes} _ => ::core::unreachable!() }}");
        Type::defined(&name, format!("{{ let slots = {slots}::take(results, {count}); {cases} }}"))
    }

    fn opaque(&mut self, ty: &EntryType) -> Type {
        let rank = if ty.name.starts_with('[') { ty.element().1 } else { 0 };
        let name = self.names.of_type(&format!("{}{}", ty.name, " array".repeat(rank)));
        let opaque = "::kenaz::__private::Opaque";
        self.define(ty, &format!("pub struct {name}({opaque});"));
        self.implement_argument(&name, "self.0.pass(arguments)");
        Type::defined(&name, format!("{name}({opaque}::take(results, {}))", ty.leaves().len()))
    }
}
