//! Prints the code that all threads of a block run together, with the barriers that it needs.
//!
//! Every value here is the same in all threads. So they take the same branches, meet the same
//! barriers, and fail a check all at once. Where only some may have failed, they tell the others at
//! the next barrier, and then all leave.

use kenaz_ir::{Memory, Op, SegOp, Stmt, Var};

use super::arrays::Home;
use super::blocks::{inner_frame, shared_operation};
use super::device::{Device, RETURN};
use super::kernel::Record;
use super::survey::Survey;
use crate::c::{Context, Sequential, Writer, emit, text};

pub struct Together<'d, 'a> {
    pub device: &'d mut Device<'a>,
    pub survey: &'d Survey,
}

/// What has happened since the last barrier.
#[derive(Clone, Copy, PartialEq)]
enum Since {
    Nothing,
    /// Some threads may still be reading memory.
    Reads,
    /// The first thread may still be reading or writing it.
    FirstThread,
}

enum Part<'s> {
    /// Every thread runs it, and it touches no memory.
    Arithmetic,
    /// Every thread runs it.
    Read,
    /// The first thread runs it, and hands its results to the others.
    Alone,
    /// Each thread takes a share.
    Shared(&'s SegOp),
    /// A branch or loop, whose own statements are told apart.
    Control,
}

impl Together<'_, '_> {
    fn part<'s>(&self, stmt: &'s Stmt) -> Part<'s> {
        let (tables, has) = (self.tables(), |test: fn(&Op) -> bool| stmt.any(&mut |s| test(&s.op)));
        if let Some(seg) = shared_operation(stmt, tables) {
            return Part::Shared(seg);
        }
        let writes = has(|op| matches!(op, Op::Memory(Memory::Store(..)) | Op::Write { .. }));
        let is_long = has(|op| matches!(op, Op::Loop(_) | Op::Call(..)));
        let gives_buffer = stmt.results.iter().any(|&result| tables.types[result].is_buffer());
        if stmt.any(&mut |stmt| shared_operation(stmt, tables).is_some()) || writes && gives_buffer
        {
            Part::Control
        } else if writes || is_long && !gives_buffer {
            Part::Alone
        } else if has(|op| matches!(op, Op::Memory(Memory::Load(..)))) {
            Part::Read
        } else {
            Part::Arithmetic
        }
    }

    fn may_fail(&self, stmt: &Stmt) -> bool {
        let homes = &self.survey.arrays.homes;
        self.survey.fallible
            && stmt.any(&mut |stmt| match stmt.op {
                Op::Assert(_) | Op::Call(..) | Op::Write { .. } => true,
                Op::Memory(Memory::Alloc(_)) => {
                    matches!(homes[&stmt.results[0]], Home::Elastic { .. })
                }
                _ => false,
            })
    }

    fn barrier_if(&mut self, needed: bool) {
        if needed {
            emit!(self, "KZ_FULL_BARRIER();");
        }
    }

    fn alone(&mut self, stmt: &Stmt) -> Since {
        let (may_fail, label) = (self.may_fail(stmt), self.out().fresh("done"));
        self.out().open("if (KZ_THREAD == 0)");
        self.device.escape = format!("goto {label}");
        self.device.stmt(stmt);
        self.device.escape = RETURN.to_string();
        let values: Vec<String> = stmt.results.iter().map(Var::to_string).collect();
        let places = self.result_places(stmt);
        self.device.assign(&places, &values);
        self.out().close();
        // Even a call that cannot fail names it.
        emit!(self, "{label}:;");
        if may_fail || !stmt.results.is_empty() { self.meet(stmt) } else { Since::FirstThread }
    }

    fn shared(&mut self, stmt: &Stmt, seg: &SegOp) -> Since {
        let frame = inner_frame(self.device, &self.device.frame, stmt, seg, self.survey);
        let segments = text::count(&seg.sizes()[..seg.space.len() - 1]);
        let length = text::atom(seg.last_axis().size);
        emit!(self, "{}_run(context{}, {segments}, {length});", frame.prefix, frame.arguments());
        self.meet(stmt)
    }

    /// Waits until the statement is done, and reads its results.
    fn meet(&mut self, stmt: &Stmt) -> Since {
        if self.may_fail(stmt) {
            emit!(self, "if (kz_block_has_failed(context)) return 1;");
        } else {
            self.barrier_if(true);
        }
        self.define(&stmt.results, &self.result_places(stmt));
        if stmt.results.is_empty() { Since::Nothing } else { Since::Reads }
    }

    fn result_places(&self, stmt: &Stmt) -> Vec<String> {
        Record::of(stmt.results.iter().copied(), self.tables()).words("KZ_BLOCK_RESULT")
    }
}

impl<'a> Sequential<'a> for Together<'_, 'a> {
    fn out(&mut self) -> &mut Writer {
        self.device.out()
    }

    fn context(&self) -> &'a Context<'a> {
        self.device.context()
    }

    /// Nothing is under way when they start, or when they end.
    fn stmts(&mut self, stmts: &[Stmt]) {
        let mut since = Since::Nothing;
        for stmt in stmts {
            match self.part(stmt) {
                Part::Arithmetic => self.device.stmt(stmt),
                Part::Read => {
                    self.barrier_if(since == Since::FirstThread);
                    self.device.stmt(stmt);
                    since = Since::Reads;
                }
                Part::Alone => {
                    self.barrier_if(since == Since::Reads);
                    since = self.alone(stmt);
                }
                Part::Shared(seg) => {
                    self.barrier_if(since != Since::Nothing);
                    since = self.shared(stmt, seg);
                }
                Part::Control => {
                    self.barrier_if(since != Since::Nothing);
                    self.stmt(stmt);
                    since = Since::Nothing;
                }
            }
        }
        self.barrier_if(since != Since::Nothing);
    }
}
