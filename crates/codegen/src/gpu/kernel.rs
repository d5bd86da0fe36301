//! One operation's kernels, and what the host does to launch them.

use kenaz_base::{PrimOp, PrimType};
use kenaz_ir::{Atom, Fold, Level, Op, SegOp, Stmt, Tables, Var, VarSet};

use super::device::{Device, place_of, slot_name};
use super::frame::{Frame, divisor_of};
use super::survey::Survey;
use super::{bins, blocks, folds, maps};
use crate::c::{Sequential, Writer, emit, text};

pub const BLOCK: usize = 256;

/// What the host does to run an operation.
#[derive(Default)]
pub struct Launch {
    pub number: usize,
    /// The runtime's function.
    pub function: &'static str,
    /// Fields of the `kz_launch`.
    pub sizes: String,
    /// The type, name and value of each argument that the host computes for the kernels.
    pub computed: Vec<(&'static str, String, String)>,
}

/// The fields of a struct, which are named by their positions.
pub struct Record(pub Vec<PrimType>);

impl Record {
    pub fn of(atoms: impl IntoIterator<Item = impl Into<Atom>>, tables: &Tables) -> Record {
        Record(atoms.into_iter().map(|atom| tables.element(atom)).collect())
    }

    /// As C lays it out.
    pub fn bytes(&self) -> usize {
        let sizes = self.0.iter().map(|ty| ty.bytes().max(1));
        let end = sizes.clone().fold(0, |end: usize, size| end.next_multiple_of(size) + size);
        end.max(1).next_multiple_of(sizes.max().unwrap_or(1))
    }

    /// With `whole`, it is aligned so that one instruction can move it, if its size allows.
    pub fn declare(&self, out: &mut Writer, name: &str, whole: bool) {
        let fields = self.0.iter().enumerate();
        let mut fields: String =
            fields.map(|(n, &ty)| format!("{} f{n}; ", text::scalar_type(ty))).collect();
        if fields.is_empty() {
            fields += "char never_empty; ";
        }
        let alignment = 1 << self.bytes().trailing_zeros().min(4);
        let aligned = format!("__attribute__((aligned({alignment}))) ");
        emit!(out, "typedef struct {}{{ {fields}}} {name};", if whole { &aligned } else { "" });
    }

    /// `prefix` ends in `.` or `->`.
    pub fn fields(&self, prefix: &str) -> Vec<String> {
        (0..self.0.len()).map(|position| format!("{prefix}f{position}")).collect()
    }

    /// Its fields, each in a word of its own, which the macro `place` reaches.
    pub fn words(&self, place: &str) -> Vec<String> {
        let types = self.0.iter().map(|&ty| text::scalar_type(ty)).enumerate();
        types.map(|(position, ty)| format!("{place}({ty}, {position})")).collect()
    }
}

/// How many statements there are, with the nested ones. A loop or a call counts as many.
pub fn weight(stmts: &[Stmt]) -> usize {
    let mut weight = 0;
    let mut add = |stmt: &Stmt| {
        weight += if matches!(stmt.op, Op::Call(..) | Op::Loop(_) | Op::Seg(_)) { 100 } else { 1 };
    };
    stmts.iter().for_each(|stmt| stmt.walk(&mut add));
    weight
}

/// What grows by one when `index` does, as far as additions show.
pub fn unit_stride(stmts: &[Stmt], index: Var) -> Vec<Atom> {
    let mut found = vec![Atom::from(index)];
    for stmt in stmts {
        if matches!(&stmt.op, Op::Prim(PrimOp::Add, _, args) if args.iter().any(|a| found.contains(a)))
        {
            found.push(stmt.results[0].into());
        }
    }
    found
}

/// What is computed from `index`, itself included.
pub fn dependents(stmts: &[Stmt], index: Var, tables: &Tables) -> VarSet {
    let mut found = VarSet::from_iter([index]);
    for stmt in stmts {
        if !stmt.free_vars(tables).is_disjoint(&found) {
            found.extend(&stmt.results);
        }
    }
    found
}

impl Device<'_> {
    /// Prints the kernels of a parallel operation.
    pub fn operation(&mut self, seg: &SegOp, survey: &Survey) -> Launch {
        let mut launch = self.new_launch(survey);
        let sizes = seg.sizes();
        let (segments, length) = (&sizes[..sizes.len() - 1], seg.last_axis().size);
        launch.sizes =
            format!(".segments = {}, .length = {}", text::count(segments), text::atom(length));
        for &axis in &seg.space[1..] {
            let divisor = format!("kz_divisor_of({})", text::atom(axis.size));
            launch.computed.push(("kz_divisor", divisor_of(axis), divisor));
        }
        if seg.level != Level::Blocks {
            bins::reserve(self, seg, &mut launch);
        }
        self.open_frame(&launch, survey);
        bins::share(self, seg);
        let form = match &seg.fold {
            _ if seg.level == Level::Blocks => blocks::instantiate(self, seg, survey, &mut launch),
            Fold::None => maps::map(self, seg, survey, &mut launch),
            Fold::Reduce { finish, .. } => folds::reduce(self, seg, finish, &mut launch),
            Fold::Scan { post, .. } => folds::scan(self, seg, post, &mut launch),
            Fold::Concat(_) => unreachable!("the optimiser expands flatmap"),
        };
        self.close_frame(&form, survey);
        launch
    }

    /// Prints a kernel in which one thread runs the statements, and leaves `results` for the host.
    pub fn serial(&mut self, stmts: &[Stmt], results: &[Var], survey: &Survey) -> Launch {
        let sizes = ".segments = 1, .length = 1".to_string();
        let launch = Launch { function: "kz_gpu_map", sizes, ..self.new_launch(survey) };
        self.open_frame(&launch, survey);
        let form = self.block_limit(32);
        self.hook("KZ(element)", ", kz_i64 flat", |device| {
            device.stmts(stmts);
            let values: Vec<String> = results.iter().map(Var::to_string).collect();
            device.leave_results(&Record::of(results.iter().copied(), device.tables()), &values);
        });
        emit!(self, "#define KZ_EACH_BINS(step)\n#define KZ_REPEATABLE 0");
        self.template("map");
        self.close_frame(&form, survey);
        launch
    }

    fn new_launch(&mut self, survey: &Survey) -> Launch {
        survey.functions.iter().for_each(|&function| self.function(function));
        self.homes = survey.arrays.homes.clone();
        self.shared_targets.clear();
        let places = survey.arrays.private.iter().map(|(buffer, sizes)| {
            let (count, bytes) = (text::count(sizes), self.tables().element(*buffer).bytes());
            let place = format!("kz_reserve_private(&operation, {count}, {bytes})");
            ("kz_i64", place_of(*buffer), place)
        });
        let slots = blocks::slot_bytes(&survey.arrays, self.tables()).enumerate();
        let slots = slots.map(|(slot, bytes)| {
            ("kz_i32", slot_name(slot), format!("kz_reserve_shared(&operation, {bytes})"))
        });
        let computed = places.chain(slots).collect();
        Launch { number: self.forms.len(), computed, ..Launch::default() }
    }

    fn open_frame(&mut self, launch: &Launch, survey: &Survey) {
        let mut frame = Frame { prefix: format!("k{}", launch.number), ..Frame::default() };
        for &var in &survey.captured {
            if self.tables().types[var].is_buffer() {
                frame.parameters.push(("KZ_GLOBAL kz_u8 *".to_string(), format!("{var}_data")));
                frame.buffers += &format!(" kz_buffer {var} = kz_whole({var}_data);");
            } else {
                frame.parameters.push(self.parameter(var));
            }
        }
        let computed = launch.computed.iter().map(|(ty, name, _)| (ty.to_string(), name.clone()));
        frame.parameters.extend(computed);
        self.enter(frame);
    }

    fn close_frame(&mut self, form: &str, survey: &Survey) {
        self.forms.push(format!("{form}, .fallible = {}", survey.fallible));
    }
}
