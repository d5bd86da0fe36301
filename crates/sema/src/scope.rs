//! What names mean, in modules and in nested scopes.

use std::rc::Rc;

use indexmap::IndexMap;
use kenaz_base::Diagnostic;
use kenaz_syntax::ast::{Ident, Name, Path, SignatureExp};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::checker::{Checked, Checker, Failure};
use crate::modules::{DeferredValue, Module};
use crate::term::Term;
use crate::typed::VarId;
use crate::types::{Scheme, TypeDef};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Space {
    /// Values and modules.
    Terms,
    Types,
    Signatures,
}

pub type Key = (Space, Name);

#[derive(Clone)]
pub enum Item {
    Value(VarId, Rc<Scheme>),
    /// Bound by `let [n]`: another name for a size that was inferred.
    Size(Term),
    Type(Rc<TypeDef>),
    Module(Module),
    /// Elaborated anew at each use, so that each has abstract types of its own.
    Signature(Rc<SignatureExp>, Scope),
    /// A value that is checked when it is first looked up.
    Deferred(Rc<DeferredValue>),
    /// Its definition has an error, which has been reported.
    Broken,
}

/// The contents of a module.
#[derive(Default)]
pub struct Members {
    pub items: IndexMap<Key, Item, FxBuildHasher>,
    /// Whether an error that has been reported may have kept some items out.
    pub incomplete: bool,
}

/// The names that were visible at some moment. Later bindings do not change it.
#[derive(Clone, Copy, Default)]
pub struct Scope {
    frame: usize,
    length: usize,
}

#[derive(Default)]
struct Frame {
    parent: Option<Scope>,
    opened: Option<Rc<Members>>,
    /// Each with the position of the binding that it shadows in this frame.
    bindings: Vec<(Item, Option<usize>)>,
    latest: FxHashMap<Key, usize>,
    incomplete: bool,
}

pub struct Scopes {
    frames: Vec<Frame>,
    current: Scope,
    /// How many frames must outlive their turn, since something holds a scope in them.
    kept: usize,
}

impl Default for Scopes {
    fn default() -> Scopes {
        Scopes { frames: vec![Frame::default()], current: Scope::default(), kept: 1 }
    }
}

impl Scopes {
    /// The current scope, to come back to later.
    pub fn capture(&mut self) -> Scope {
        self.kept = self.kept.max(self.current.frame + 1);
        self.current
    }

    pub fn bind(&mut self, space: Space, name: Name, item: Item) {
        let frame = &mut self.frames[self.current.frame];
        let shadowed = frame.latest.insert((space, name), frame.bindings.len());
        frame.bindings.push((item, shadowed));
        self.current.length = frame.bindings.len();
    }

    /// Makes a module's members visible, in a frame that has no bindings yet.
    pub fn open_locally(&mut self, members: Rc<Members>) {
        self.frames[self.current.frame].incomplete = members.incomplete;
        self.frames[self.current.frame].opened = Some(members);
    }

    /// Silences errors about unknown names, since they may follow from an earlier one.
    pub fn mark_incomplete(&mut self) {
        self.frames[self.current.frame].incomplete = true;
    }

    fn enclosing(&self) -> impl Iterator<Item = (&Frame, usize)> {
        std::iter::successors(Some(self.current), |scope| self.frames[scope.frame].parent)
            .map(|scope| (&self.frames[scope.frame], scope.length))
    }

    pub fn find(&self, key: &Key) -> Option<&Item> {
        self.enclosing().find_map(|(frame, length)| {
            let mut all =
                std::iter::successors(frame.latest.get(key).copied(), |&at| frame.bindings[at].1);
            let bound = all.find(|&at| at < length).map(|at| &frame.bindings[at].0);
            bound.or_else(|| frame.opened.as_ref()?.items.get(key))
        })
    }

    pub fn visible(&self, space: Space) -> Vec<Name> {
        let keys = self.enclosing().flat_map(|(frame, _)| {
            frame.latest.keys().chain(frame.opened.iter().flat_map(|members| members.items.keys()))
        });
        keys.filter(|key| key.0 == space && self.find(key).is_some())
            .map(|key| key.1.clone())
            .collect()
    }
}

/// The candidate that is the likeliest to have been meant.
pub fn nearest<'a>(name: &str, candidates: impl Iterator<Item = &'a Name>) -> Option<&'a Name> {
    let scored =
        candidates.map(|candidate| (strsim::damerau_levenshtein(name, candidate), candidate));
    let (distance, best) = scored.min()?;
    (distance <= (name.chars().count() + 1) / 3 && distance < name.chars().count()).then_some(best)
}

/// The type that other languages mean by a name.
fn foreign_type(name: &str) -> Option<&'static str> {
    Some(match name {
        "int" | "Int" | "int32" => "i32",
        "long" | "int64" | "usize" | "size_t" => "i64",
        "float" | "Float" | "float32" => "f32",
        "double" | "Double" | "float64" => "f64",
        "char" | "byte" => "u8",
        "string" | "String" | "str" => "[]u8",
        "boolean" => "bool",
        _ => return None,
    })
}

fn noun(space: Space) -> &'static str {
    match space {
        Space::Terms => "name",
        Space::Types => "type",
        Space::Signatures => "module type",
    }
}

impl Checker<'_> {
    fn usable(&mut self, item: Item) -> Checked<Item> {
        match self.force_item(item) {
            Item::Broken => Err(Failure::Reported),
            item => Ok(item),
        }
    }

    /// Runs `check` in a new scope inside `parent`.
    pub fn within<T>(&mut self, parent: Scope, check: impl FnOnce(&mut Self) -> T) -> T {
        let inner = Scope { frame: self.scopes.frames.len(), length: 0 };
        self.scopes.frames.push(Frame { parent: Some(parent), ..Frame::default() });
        let outer = std::mem::replace(&mut self.scopes.current, inner);
        let result = check(self);
        self.scopes.current = outer;
        self.scopes.frames.truncate(inner.frame.max(self.scopes.kept));
        result
    }

    pub fn scoped<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        self.within(self.scopes.current, check)
    }

    pub fn lookup(&mut self, space: Space, name: &Ident) -> Checked<Item> {
        if let Some(item) = self.scopes.find(&(space, name.name.clone())) {
            return self.usable(item.clone());
        }
        if self.scopes.enclosing().any(|(frame, _)| frame.incomplete) {
            return Err(Failure::Reported);
        }
        let error =
            Diagnostic::error(name.span, format!("unknown {} `{}`", noun(space), name.name));
        Err(match self.suggestion(space, &name.name) {
            Some(meant) => error.help(format!("did you mean `{meant}`?")).into(),
            None => error.into(),
        })
    }

    /// A member of that very name in a numeric module, or else a similar name in scope.
    fn suggestion(&mut self, space: Space, name: &Name) -> Option<String> {
        if let (Space::Types, Some(ours)) = (space, foreign_type(name)) {
            return Some(ours.into());
        }
        for module in ["f32", "i32"] {
            if let Some(Item::Module(found)) = self.scopes.find(&(Space::Terms, module.into()))
                && let Module::Structure(members) = self.force(found.clone())
                && name.chars().count() > 1
                && members.items.contains_key(&(space, name.clone()))
            {
                return Some(format!("{module}.{name}"));
            }
        }
        nearest(name, self.scopes.visible(space).iter()).map(|meant| meant.to_string())
    }

    /// A member of `item`, which is named by `owner`.
    pub fn member(
        &mut self,
        item: Item,
        owner: &Ident,
        space: Space,
        name: &Ident,
    ) -> Checked<Item> {
        let members = self.members_of(item, owner)?;
        if let Some(item) = members.items.get(&(space, name.name.clone())) {
            return self.usable(item.clone());
        }
        if members.incomplete {
            return Err(Failure::Reported);
        }
        let message = format!("module `{}` has no {} `{}`", owner.name, noun(space), name.name);
        let error = Diagnostic::error(name.span, message.replace("no name", "no member"));
        let names = members.items.keys().filter(|key| key.0 == space).map(|key| &key.1);
        Err(match nearest(&name.name, names) {
            Some(meant) => error.help(format!("did you mean `{}.{meant}`?", owner.name)).into(),
            None => error.into(),
        })
    }

    pub fn members_of(&mut self, item: Item, name: &Ident) -> Checked<Rc<Members>> {
        let Item::Module(module) = item else {
            return Err(
                Diagnostic::error(name.span, format!("`{}` is not a module", name.name)).into()
            );
        };
        self.structure(module, name.span)
    }

    pub fn lookup_path(&mut self, space: Space, path: &Path) -> Checked<Item> {
        let Some((mut owner, rest)) = path.qualifiers.split_first() else {
            return self.lookup(space, &path.last);
        };
        let mut item = self.lookup(Space::Terms, owner)?;
        for qualifier in rest {
            item = self.member(item, owner, Space::Terms, qualifier)?;
            owner = qualifier;
        }
        self.member(item, owner, space, &path.last)
    }
}
