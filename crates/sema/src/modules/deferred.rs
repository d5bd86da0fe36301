//! Code that is known to be right, and is checked only when something needs it: the prelude and,
//! if no program is to be made, the values behind a module type in an applied parametric module.

use std::cell::OnceCell;
use std::rc::Rc;

use kenaz_syntax::ast::{Attr, Function};

use super::{Module, Place};
use crate::checker::{Checked, Checker};
use crate::scope::{Item, Members, Scope};
use crate::typed::VarId;
use crate::types::{Global, VarKind};

pub struct DeferredValue {
    /// Stands for it in sizes until it is checked.
    pub var: VarId,
    source: Rc<Function>,
    attrs: Vec<Attr>,
    scope: Scope,
    checked: OnceCell<Item>,
}

impl Checker<'_> {
    pub(super) fn defer(&mut self, source: &Rc<Function>, attrs: &[Attr]) -> Item {
        let name = &source.name;
        let var =
            self.tables.new_var(name.name.clone(), name.span, VarKind::Global(Global::Specified));
        let (source, attrs) = (source.clone(), attrs.to_vec());
        let (scope, checked) = (self.scopes.capture(), OnceCell::new());
        Item::Deferred(DeferredValue { var, source, attrs, scope, checked }.into())
    }

    /// Checks code in its own scope, perhaps in the middle of something else.
    fn check_deferred<T>(
        &mut self,
        scope: Scope,
        check: impl FnOnce(&mut Self) -> Checked<T>,
    ) -> Option<T> {
        let enclosing = std::mem::take(&mut self.parameter_types);
        let result = self.trusting(true, |it| it.within(scope, check));
        self.parameter_types = enclosing;
        result.map_err(|failure| self.report(failure)).ok()
    }

    /// Gives an item that is not deferred.
    pub fn force_item(&mut self, item: Item) -> Item {
        let Item::Deferred(deferred) = item else { return item };
        let DeferredValue { var, source, attrs, scope, checked } = &*deferred;
        let define = |it: &mut Self| it.value_declaration(source, attrs, false, Place::File);
        let item =
            checked.get_or_init(|| self.check_deferred(*scope, define).unwrap_or(Item::Broken));
        if let Item::Value(defined, _) = item {
            self.tables.vars[*var].kind = VarKind::Global(Global::Alias(*defined));
        }
        item.clone()
    }

    /// Gives a structure or a parametric module.
    pub fn force(&mut self, module: Module) -> Module {
        match module {
            Module::Operations(ty) => Module::Structure(self.operations_at(ty)),
            Module::Deferred(deferred) => {
                let (source, scope, checked) = &*deferred;
                let broken =
                    || Module::Structure(Members { incomplete: true, ..Members::default() }.into());
                let check =
                    || self.check_deferred(*scope, |it| it.module(source)).unwrap_or_else(broken);
                checked.get_or_init(check).clone()
            }
            ready => ready,
        }
    }
}
