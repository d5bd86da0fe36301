//! Gives each entry point a function in the convention of `ir::Entry`.

use kenaz_base::{Diagnostic, EntryParam, EntryStructure, EntryType, Leaf};
use kenaz_ir::{self as ir, Atom, Body, Var};
use kenaz_sema::typed::Entry;

use crate::boundary::{erased, export, import, pick};
use crate::shape::Filling;
use crate::value::{Extent, Tree, Value};
use crate::{Lowered, Lowerer, unless_diverged};

/// The variables of a list of parameters or results.
#[derive(Default)]
struct Convention {
    sizes: Vec<Var>,
    values: Vec<Var>,
}

impl Convention {
    fn add(&mut self, value: &Leaf, tables: &mut ir::Tables) -> Var {
        let sizes: Vec<Var> = (0..value.rank).map(|_| tables.var(ir::Type::SIZE)).collect();
        let var =
            tables.var(ir::Type::new(value.element, sizes.iter().map(|&s| s.into()).collect()));
        self.sizes.extend(sizes);
        self.values.push(var);
        var
    }

    /// Gives each array the sizes that the opening checks hold it to, so that a constant row length
    /// is a constant stride. Nothing is read before those checks.
    fn adopt_checked_sizes(&self, stmts: &[ir::Stmt], tables: &mut ir::Tables) {
        let is_given = |size: &Atom| size.as_var().is_none_or(|var| self.sizes.contains(&var));
        let mut renamed: Vec<(Var, Var)> = self.values.iter().map(|&var| (var, var)).collect();
        for stmt in stmts {
            match stmt.op {
                ir::Op::Atom(Atom::Var(array)) if stmt.certs.is_empty() => {
                    let ty = tables.type_of(stmt.results[0]);
                    if let Some((latest, param)) = renamed.iter_mut().find(|(var, _)| *var == array)
                        && ty.shape().iter().all(is_given)
                    {
                        (*latest, tables.types[*param]) = (stmt.results[0], ty);
                    }
                }
                ir::Op::Prim(..) | ir::Op::Assert(_) => {}
                _ => break,
            }
        }
    }

    fn flags(&self, of_values: impl IntoIterator<Item = bool>) -> Vec<bool> {
        self.sizes.iter().map(|_| false).chain(of_values).collect()
    }

    fn vars(self) -> Vec<Var> {
        [self.sizes, self.values].concat()
    }
}

impl<'a> Lowerer<'a> {
    pub fn entry(&mut self, entry: &'a Entry) -> Result<ir::Entry, Diagnostic> {
        let (signature, mut params) = (&entry.signature, Convention::default());
        let (stmts, returned) = self.detached(|this| {
            this.at(entry.span, |this| {
                let value = unless_diverged(this.entry_body(entry, &mut params))?;
                let value = value.unwrap_or_else(|| {
                    this.blank(&erased(&signature.result), Filling::Unspecified)
                });
                Ok(export(&mut this.b, &signature.result, &value))
            })
        });
        let returned: Vec<Atom> = returned?;
        params.adopt_checked_sizes(&stmts, self.b.tables);
        let sizes = returned.iter().flat_map(|&leaf| self.b.tables.shape(leaf));
        let body = Body { stmts, results: sizes.chain(&returned).copied().collect() };
        let mut results = Convention::default();
        for leaf in &signature.result.leaves() {
            results.add(leaf, self.b.tables);
        }
        let consumed = signature.params.iter().flat_map(|param| {
            param.ty.leaves().into_iter().map(|leaf| param.consumed && leaf.rank > 0)
        });
        let function = ir::Function {
            name: signature.name.clone(),
            origin: self.b.tables.origin(entry.span, None),
            consumed: params.flags(consumed),
            params: params.vars(),
            fresh: results.flags(returned.iter().map(|_| false)),
            results: results.vars(),
            no_inline: false,
            body,
        };
        let id = self.instances.fresh_id();
        self.instances.functions.insert(id, function);
        Ok(ir::Entry { signature: signature.clone(), function: id })
    }

    fn entry_body(&mut self, entry: &'a Entry, params: &mut Convention) -> Lowered<Value> {
        let declared = &entry.signature.params;
        let leaves: Vec<_> = declared.iter().map(|it| self.checked_leaves(it, params)).collect();
        let args =
            declared.iter().zip(&leaves).map(|(it, leaves)| import(&mut self.b, &it.ty, leaves));
        let args: Vec<Value> = args.collect();
        self.parameter_sizes.extend(&params.sizes);
        let function = &self.program.defs[entry.def].function;
        self.bind_parts(function, &args);
        self.exp(&function.body)
    }

    /// Holds all the leaves of each array to the sizes of its first.
    fn checked_leaves(&mut self, param: &EntryParam, params: &mut Convention) -> Vec<Atom> {
        let leaves = param.ty.leaves();
        let given: Vec<Atom> =
            leaves.iter().map(|it| params.add(it, self.b.tables).into()).collect();
        let mut shapes: Vec<Vec<Atom>> =
            given.iter().map(|&it| self.b.tables.shape(it).to_vec()).collect();
        join_sizes(&param.ty, &(0..given.len()).collect::<Vec<_>>(), 0, &mut shapes);
        let checked = given.into_iter().zip(leaves).zip(shapes).map(|((atom, leaf), sizes)| {
            let shape =
                Tree::Leaf(Extent::Data(leaf.element, sizes.into_iter().map(Some).collect()));
            self.coerce_to(&Tree::Leaf(atom), &shape, Some(&param.name)).atom()
        });
        checked.collect()
    }
}

/// `leaves` are the positions in `shapes` of a value that lies within `depth` dimensions.
fn join_sizes(ty: &EntryType, leaves: &[usize], depth: usize, shapes: &mut [Vec<Atom>]) {
    if let EntryStructure::Array(row) = &ty.structure {
        leaves.iter().for_each(|&leaf| shapes[leaf][depth] = shapes[leaves[0]][depth]);
        return join_sizes(row, leaves, depth + 1, shapes);
    }
    let payloads = ty.constructors().into_iter().flat_map(|(_, payload)| payload);
    for part in ty.fields().into_iter().map(|(_, field)| field).chain(payloads) {
        join_sizes(part.ty, &pick(leaves, &part.leaves), depth, shapes);
    }
}
