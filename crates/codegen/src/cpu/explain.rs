//! Says, on the source, what became of each parallel operation on a CPU.

use kenaz_base::{Diagnostic, Span};
use kenaz_ir::{Body, Check, Level, Memory, Op, Origin, SegKind, SegOp, Stmt};
use rustc_hash::FxHashSet;

use super::lanes::Lanes;
use super::{Cpu, Strategy, edges};
use crate::c::Context;

/// `written` holds the positions of the combinators in the source, and `tiled` the tiled nests.
pub fn explain(context: &Context, written: &FxHashSet<Span>, tiled: &[Origin]) -> Vec<Diagnostic> {
    let mut explainer = Explainer { cpu: Cpu::new(context, ""), written, tiled, notes: Vec::new() };
    let program = context.program;
    explainer.stmts(&program.constants, Place::Top);
    program
        .functions
        .values()
        .for_each(|function| explainer.stmts(&function.body.stmts, Place::Top));
    explainer.notes
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Top,
    InScalarCode,
    InVectorCode,
}

struct Explainer<'a> {
    cpu: Cpu<'a>,
    written: &'a FxHashSet<Span>,
    tiled: &'a [Origin],
    notes: Vec<Diagnostic>,
}

/// The statements of a body, but not those inside the segmented operations among them.
fn own_stmts<'b>(body: &'b Body, found: &mut Vec<&'b Stmt>) {
    for stmt in &body.stmts {
        found.push(stmt);
        if !matches!(stmt.op, Op::Seg(_)) {
            stmt.op.bodies().into_iter().for_each(|inner| own_stmts(inner, found));
        }
    }
}

/// Whether all that it does is to move elements.
fn is_copy(seg: &SegOp) -> bool {
    let mut moves = seg.body.stmts.iter().filter(|stmt| !matches!(stmt.op, Op::Prim(..)));
    match (moves.next(), moves.next().map(|stmt| &stmt.op), moves.next()) {
        (Some(load), Some(Op::Memory(Memory::Store(_, _, value))), None) => {
            matches!(load.op, Op::Memory(Memory::Load(..))) && *value == load.results[0].into()
        }
        _ => false,
    }
}

impl Explainer<'_> {
    fn span(&self, origin: Origin) -> Span {
        self.cpu.tables.position(origin)
    }

    fn note(&mut self, note: Diagnostic) {
        // Tiling and unrolling repeat statements.
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    fn stmts(&mut self, stmts: &[Stmt], place: Place) {
        for stmt in stmts {
            let inside = match &stmt.op {
                Op::Seg(seg) => self.segmented(stmt, seg, place),
                Op::Memory(Memory::Move { .. }) => {
                    self.note(Diagnostic::note(self.span(stmt.origin), "a copy"));
                    place
                }
                _ => place,
            };
            stmt.op.bodies().into_iter().for_each(|body| self.stmts(&body.stmts, inside));
        }
    }

    /// Gives the place of what is inside it.
    fn segmented(&mut self, stmt: &Stmt, seg: &SegOp, place: Place) -> Place {
        let what = match seg.kind() {
            SegKind::SegMap if is_copy(seg) => "a copy",
            SegKind::SegMap => "a map",
            SegKind::SegRed => "a reduction",
            SegKind::SegScan => "a scan",
            SegKind::SegHist => "a histogram",
        };
        let axes = if seg.space.len() > 1 {
            format!(" over {} axes", seg.space.len())
        } else {
            String::new()
        };
        let runs = match (place, seg.level) {
            (Place::InVectorCode, _) => "in order, in each lane of the operation around it",
            (Place::Top, Level::Parallel) => "on all threads",
            (_, Level::Parallel) => "on one thread, or on all if the operation around it is short",
            _ => "on one thread",
        };
        let mut note = Diagnostic::note(self.span(stmt.origin), format!("{what}{axes}, {runs}"));
        note = self.label_contents(note, stmt);
        if self.tiled.contains(&stmt.origin) && seg.space.len() > 1 {
            note = note.help("tiled: each panel of columns is packed, and serves a block of rows");
        }
        let mut inside = place;
        if place != Place::InVectorCode {
            let (lanes, is_vectorised) = self.lanes(seg);
            note = note.help(lanes);
            inside = if is_vectorised { Place::InVectorCode } else { Place::InScalarCode };
        }
        self.note(note);
        inside
    }

    /// Points at the combinators that were fused into it, and at the checks that it still makes.
    fn label_contents(&self, mut note: Diagnostic, stmt: &Stmt) -> Diagnostic {
        let mut contents = Vec::new();
        stmt.op.bodies().into_iter().for_each(|body| own_stmts(body, &mut contents));
        let mut seen: FxHashSet<Span> = self.cpu.tables.frames(stmt.origin).collect();
        for inner in contents {
            let is_nested = matches!(inner.op, Op::Seg(_));
            for span in self.cpu.tables.frames(inner.origin).skip(is_nested.into()) {
                if self.written.contains(&span) && seen.insert(span) {
                    note = note.label(span, "fused with this");
                }
            }
            if let Op::Assert(assert) = &inner.op
                && seen.insert(self.span(inner.origin))
            {
                let is_index = assert.kind == Check::Bounds;
                let label =
                    if is_index { "this bounds check remains" } else { "this check remains" };
                note = note.label(self.span(inner.origin), label);
            }
        }
        note
    }

    fn lanes(&self, seg: &SegOp) -> (String, bool) {
        let Some(plan) = Strategy::choose(seg, &self.cpu).across else {
            let why = match Lanes::of(&edges::interior(seg, self.cpu.context).seg, &self.cpu) {
                Err(obstacle) => obstacle,
                Ok(_) if seg.body.any(&mut |stmt| matches!(stmt.op, Op::Seg(_))) => {
                    "the operations inside it make better use of the lanes"
                }
                Ok(_) => "too much of it would go lane by lane, as gathers and colliding writes do",
            };
            return (format!("not vectorised: {why}"), false);
        };
        let mut text = "vectorised along its last axis".to_string();
        if plan.copies > 1 {
            text += &format!(", {} vectors at a time", plan.copies);
        }
        if plan.margins != [0, 0] {
            let [first, last] = plan.margins;
            text += &format!(
                "; scalar code runs the first {first} and the last {last}, so the rest has no edge tests"
            );
        }
        if plan.guard.is_some() && seg.body.any(&mut |stmt| matches!(stmt.op, Op::Seg(_))) {
            text += "; if that axis is short or its arrays are large, the lanes go to the operations inside";
        }
        (text, true)
    }
}
