//! Lowers a definition once for each distinct static argument, and calls the instances.

use indexmap::IndexMap;
use kenaz_ir::{self as ir, Atom, Body, FunctionId, Op, Substitution, Tables, Var};
use kenaz_sema::typed::{Def, DefId};
use rustc_hash::FxHashMap;

use crate::attributes::has_attribute;
use crate::shape::{Filling, Sizes, leaf_type};
use crate::value::{Extent, Value};
use crate::{Lowered, Lowerer, Stop, unless_diverged};

/// Recursion that needs more instances than this, one inside another, is taken to need no end of them.
const MAX_NESTED_INSTANCES: usize = 50;

#[derive(Default)]
pub struct Instances {
    pub functions: IndexMap<FunctionId, ir::Function>,
    signatures: FxHashMap<Key, Signature>,
    /// The definitions being lowered.
    active: Vec<DefId>,
    next_id: u32,
}

impl Instances {
    pub fn fresh_id(&mut self) -> FunctionId {
        self.next_id += 1;
        FunctionId::from_u32(self.next_id - 1)
    }
}

/// What is static about a call. In it, variable `n` stands for parameter `n`.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    def: DefId,
    parts: Vec<Value>,
    types: Vec<ir::Type>,
}

#[derive(Clone)]
struct Signature {
    id: FunctionId,
    params: Vec<Var>,
    results: Vec<Var>,
    /// Made of parameters, results and constants. `None` if the function diverges.
    value: Option<Value>,
}

/// Splits a call into its key and its operands.
struct Abstraction<'t> {
    tables: &'t Tables,
    /// Whether the instance may know which sizes are constant or equal. A recursive one may not, so
    /// that it is also the one that it calls.
    specialise: bool,
    types: Vec<ir::Type>,
    args: Vec<Atom>,
    sizes: FxHashMap<Atom, Atom>,
}

impl Abstraction<'_> {
    fn parameter(&mut self, arg: Atom, ty: ir::Type) -> Atom {
        self.args.push(arg);
        self.types.push(ty);
        Var::from_u32(self.args.len() as u32 - 1).into()
    }

    fn size(&mut self, size: Atom) -> Atom {
        if !self.specialise {
            return self.parameter(size, ir::Type::SIZE);
        }
        if size.as_const().is_none() && !self.sizes.contains_key(&size) {
            let parameter = self.parameter(size, ir::Type::SIZE);
            self.sizes.insert(size, parameter);
        }
        self.sizes.get(&size).copied().unwrap_or(size)
    }

    fn operand(&mut self, operand: Atom) -> Atom {
        let mut ty = self.tables.type_of(operand);
        if ty == ir::Type::SIZE && operand.as_var().is_some() {
            return self.size(operand);
        }
        ty.shape_mut().iter_mut().for_each(|size| *size = self.size(*size));
        self.parameter(operand, ty)
    }
}

impl<'a> Lowerer<'a> {
    pub fn call(&mut self, def: DefId, parts: &[Value]) -> Lowered<Value> {
        self.forbid_handles(parts)?;
        let (key, args) = self.split_call(def, parts);
        let signature = match self.instances.signatures.get(&key) {
            Some(signature) => signature.clone(),
            None => self.instantiate(key)?,
        };
        let mut actual = Substitution::of(&signature.params, &args);
        let results =
            signature.results.iter().map(|&var| actual.rebind(var, self.b.tables)).collect();
        self.b.push(results, Op::Call(signature.id, args), Vec::new());
        Ok(signature.value.ok_or(Stop::Diverges)?.map_atoms(&mut |atom| actual.atom(atom)))
    }

    fn split_call(&self, id: DefId, parts: &[Value]) -> (Key, Vec<Atom>) {
        let def = &self.program.defs[id];
        let mut abstraction = Abstraction {
            tables: self.b.tables,
            specialise: !def.recursive,
            types: Vec::new(),
            args: Vec::new(),
            sizes: FxHashMap::default(),
        };
        let parts = parts.iter().enumerate().map(|(position, part)| {
            let is_static = position < def.function.statics.len();
            part.map_atoms(&mut |atom| {
                if is_static { abstraction.size(atom) } else { abstraction.operand(atom) }
            })
        });
        let parts = parts.collect();
        (Key { def: id, parts, types: abstraction.types }, abstraction.args)
    }

    fn instantiate(&mut self, key: Key) -> Lowered<Signature> {
        let def = &self.program.defs[key.def];
        if self.instances.active.iter().filter(|&&id| id == key.def).count() > MAX_NESTED_INSTANCES
            && def.recursive
        {
            let name = &def.name;
            return Err(
                self.error(&format!("`{name}` calls itself with ever new types or functions"))
            );
        }
        let (params, parts) = self.instance_parameters(&key);
        let id = self.instances.fresh_id();
        let mut signature = Signature { id, params, results: Vec::new(), value: None };
        self.instances.active.push(key.def);
        let (stmts, results) = self.detached(|this| {
            this.bind_parts(&def.function, &parts);
            if def.recursive {
                this.recursive_body(&key, &mut signature)
            } else {
                this.plain_body(def, &mut signature)
            }
        });
        self.instances.active.pop();
        let function = ir::Function {
            name: def.name.clone(),
            origin: self.b.tables.origin(def.span, None),
            params: signature.params.clone(),
            consumed: self.consumed(def, &parts, &signature.params),
            results: signature.results.clone(),
            fresh: vec![false; signature.results.len()],
            no_inline: has_attribute(&def.attrs, "noinline"),
            body: Body { stmts, results: results? },
        };
        self.instances.functions.insert(id, function);
        self.instances.signatures.insert(key, signature.clone());
        Ok(signature)
    }

    fn instance_parameters(&mut self, key: &Key) -> (Vec<Var>, Vec<Value>) {
        let (mut params, mut actual) = (Vec::new(), Substitution::default());
        for (number, ty) in key.types.iter().enumerate() {
            let param = self.b.tables.var(ty.clone());
            actual.apply_to_type(param, self.b.tables);
            actual.insert(Var::from_u32(number as u32), param);
            self.parameter_sizes
                .extend(self.b.tables.shape(param).iter().filter_map(|s| s.as_var()));
            params.push(param);
        }
        (
            params,
            key.parts.iter().map(|part| part.map_atoms(&mut |atom| actual.atom(atom))).collect(),
        )
    }

    fn consumed(&self, def: &Def, parts: &[Value], params: &[Var]) -> Vec<bool> {
        let args = def.function.params.iter().zip(&parts[def.function.statics.len()..]);
        let consumed: Vec<Atom> =
            args.filter(|(param, _)| param.consumed).flat_map(|(_, arg)| arg.leaves()).collect();
        let is_array = |param: Var| self.b.tables.types[param].is_array();
        params.iter().map(|&param| is_array(param) && consumed.contains(&param.into())).collect()
    }

    /// Returns only what the caller does not have already.
    fn plain_body(&mut self, def: &'a Def, signature: &mut Signature) -> Lowered<Vec<Atom>> {
        let value = unless_diverged(self.exp(&def.function.body))?;
        let (mut returned, mut outside) = (Vec::new(), Substitution::default());
        let mut export = |atom: Atom| {
            let sizes = self.b.tables.shape(atom).to_vec();
            for var in sizes.into_iter().chain([atom]).filter_map(Atom::as_var) {
                let is_known = self.is_global(var.into()) || signature.params.contains(&var);
                if !is_known && outside.atom(var) == var.into() {
                    signature.results.push(outside.rebind(var, self.b.tables));
                    returned.push(var.into());
                }
            }
            outside.atom(atom)
        };
        signature.value = value.map(|value| value.map_atoms(&mut export));
        Ok(returned)
    }

    /// The signature is needed before the body is known, so it comes from the type, and every size
    /// is returned.
    fn recursive_body(&mut self, key: &Key, signature: &mut Signature) -> Lowered<Vec<Atom>> {
        let def = &self.program.defs[key.def];
        let shape = self.shape(&def.result, Sizes::None)?;
        if shape.leaves().contains(&Extent::Accumulator) {
            return Err(self.want_logs());
        }
        let declared = shape.map(|leaf| {
            let leaf = leaf.map_sizes(|_| Some(self.b.tables.var(ir::Type::SIZE).into()));
            let result = self.b.tables.var(leaf_type(&leaf));
            signature.results.extend(leaf.sizes().iter().flatten().map(|size| size.array()));
            signature.results.push(result);
            result.into()
        });
        signature.value = Some(declared);
        self.instances.signatures.insert(key.clone(), signature.clone());
        let value = match unless_diverged(self.exp(&def.function.body))? {
            Some(value) => value,
            None => self.blank(&shape, Filling::Unspecified),
        };
        let mut returned = Vec::new();
        for leaf in value.leaves() {
            returned.extend(self.b.tables.shape(leaf).iter().copied().chain([leaf]));
        }
        Ok(returned)
    }
}
