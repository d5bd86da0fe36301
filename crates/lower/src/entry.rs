//! Gives each entry point a function in the convention of `ir::Entry`.

use kenaz_base::{Diagnostic, PrimType};
use kenaz_ir::{self as ir, Atom, Body, EntryValue, Var};
use kenaz_sema::typed::{Entry, EntryStructure, EntryType};

use crate::shape::{Filling, leaf_type};
use crate::value::{Extent, Shape, Value};
use crate::{Lowered, Lowerer, unless_diverged};

/// The variables of a list of parameters or results.
#[derive(Default)]
struct Convention {
    sizes: Vec<Var>,
    values: Vec<Var>,
}

impl Convention {
    fn add(&mut self, value: &EntryValue, tables: &mut ir::Tables) -> Var {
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
        let mut params = Convention::default();
        let result_parts = parts("result", &entry.result);
        let (stmts, returned) = self.detached(|this| {
            this.at(entry.span, |this| {
                let value = unless_diverged(this.entry_body(entry, &mut params))?;
                let blank =
                    |this: &mut Self| this.blank(&erased(&entry.result), Filling::Unspecified);
                Ok(value.unwrap_or_else(|| blank(this)).leaves())
            })
        });
        let returned: Vec<Atom> = returned?;
        params.adopt_checked_sizes(&stmts, self.b.tables);
        let passed = returned.into_iter().zip(&result_parts).filter(|(_, part)| part.is_some());
        let returned: Vec<Atom> = passed.map(|(leaf, _)| leaf).collect();
        let sizes = returned.iter().flat_map(|&leaf| self.b.tables.shape(leaf));
        let body = Body { stmts, results: sizes.chain(&returned).copied().collect() };
        let result_values: Vec<EntryValue> = result_parts.into_iter().flatten().collect();
        let mut results = Convention::default();
        for value in &result_values {
            results.add(value, self.b.tables);
        }
        let param_values = entry.params.iter().flat_map(|param| {
            parts(&param.name, &param.ty).into_iter().flatten().map(|value| (value, param.consumed))
        });
        let (param_values, consumed): (Vec<EntryValue>, Vec<bool>) = param_values.unzip();
        let consumed =
            consumed.into_iter().zip(&param_values).map(|(c, value)| c && value.rank > 0);
        let function = ir::Function {
            name: entry.name.clone(),
            origin: self.b.tables.origin(entry.span, None),
            consumed: params.flags(consumed),
            params: params.vars(),
            fresh: results.flags(result_values.iter().map(|_| false)),
            results: results.vars(),
            no_inline: false,
            body,
        };
        let id = self.instances.fresh_id();
        self.instances.functions.insert(id, function);
        Ok(ir::Entry {
            name: entry.name.clone(),
            function: id,
            params: param_values,
            results: result_values,
        })
    }

    fn entry_body(&mut self, entry: &'a Entry, params: &mut Convention) -> Lowered<Value> {
        let mut args = Vec::new();
        for param in &entry.params {
            let leaves = parts(&param.name, &param.ty).into_iter().map(|part| match part {
                Some(value) => params.add(&value, self.b.tables).into(),
                None => Value::record(Vec::new()).atom(),
            });
            let arg = erased(&param.ty).with_leaves(leaves.collect::<Vec<Atom>>());
            let shape = self.joint_shape(&arg, &param.ty, 0);
            args.push(self.coerce_to(&arg, &shape, Some(&param.name)));
        }
        self.parameter_sizes.extend(&params.sizes);
        let function = &self.program.defs[entry.def].function;
        self.bind_parts(function, &args);
        self.exp(&function.body)
    }

    /// The shape in which all the leaves of an array have the sizes of its first.
    fn joint_shape(&self, value: &Value, ty: &EntryType, depth: usize) -> Shape {
        let all = |values: &[Value], types: &mut dyn Iterator<Item = &EntryType>| -> Vec<Shape> {
            values.iter().zip(types).map(|(value, ty)| self.joint_shape(value, ty, depth)).collect()
        };
        match &ty.structure {
            EntryStructure::Prim(ty) => Shape::scalar(*ty),
            EntryStructure::Array(row) => Shape::of_array(
                Some(self.size(value, depth)),
                &self.joint_shape(value, row, depth + 1),
            ),
            EntryStructure::Record(fields) => {
                Shape::of_record(all(value.fields(), &mut fields.iter().map(|(_, ty)| ty)))
            }
            EntryStructure::Sum(constructors) => {
                let payloads = constructors.iter().enumerate();
                let payloads =
                    payloads.map(|(n, (_, types))| all(&value.payload(n), &mut types.iter()));
                Shape::of_sum(&payloads.collect::<Vec<_>>())
            }
        }
    }
}

/// The shape of a type, with every size unknown.
fn erased(ty: &EntryType) -> Shape {
    match &ty.structure {
        EntryStructure::Prim(ty) => Shape::scalar(*ty),
        EntryStructure::Array(row) => Shape::of_array(None, &erased(row)),
        EntryStructure::Record(fields) => {
            Shape::of_record(fields.iter().map(|(_, ty)| erased(ty)).collect())
        }
        EntryStructure::Sum(constructors) => {
            let payloads =
                constructors.iter().map(|(_, payload)| payload.iter().map(erased).collect());
            Shape::of_sum(&payloads.collect::<Vec<_>>())
        }
    }
}

/// How callers see each leaf of a value. A tuple is its components, so `()` is not passed at all.
fn parts(name: &str, ty: &EntryType) -> Vec<Option<EntryValue>> {
    match &ty.structure {
        EntryStructure::Record(fields) if !ty.is_abstract && fields.is_empty() => vec![None],
        EntryStructure::Record(fields) if !ty.is_abstract && is_tuple(fields) => {
            fields.iter().flat_map(|(_, ty)| parts(name, ty)).collect()
        }
        _ => {
            let describe = |leaf: &Extent| EntryValue {
                name: name.to_string(),
                type_name: ty.name.clone(),
                element: leaf_type(leaf).element(),
                rank: leaf.sizes().len(),
                opaque: plain_element(ty).is_none(),
            };
            erased(ty).leaves().iter().map(describe).map(Some).collect()
        }
    }
}

fn is_tuple(fields: &[(String, EntryType)]) -> bool {
    fields.iter().enumerate().all(|(position, (name, _))| *name == position.to_string())
}

/// The element type of a scalar, or of an array of them, that no module hides.
fn plain_element(ty: &EntryType) -> Option<PrimType> {
    match &ty.structure {
        EntryStructure::Prim(element) if !ty.is_abstract => Some(*element),
        EntryStructure::Array(row) if !ty.is_abstract => plain_element(row),
        _ => None,
    }
}
