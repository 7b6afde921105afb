//! Tells a profiler what an address in machine code, or the record of a compiled activation, stands for.

use std::collections::BTreeMap;
use std::mem::offset_of;
use std::rc::Rc;
use std::sync::Mutex;

use lazuli_interp::abi::{Code, Gc, Method, Record, Value};

use super::unit::{State, Target, Unit};
use crate::Jit;
use crate::backend::lock;

/// Each installed unit and its end, by its start. A signal handler that finds it locked does without.
#[derive(Default)]
pub struct Directory(Mutex<BTreeMap<usize, (usize, Gc<Unit>)>>);

/// Keeps a unit in the directory for as long as that lives.
pub struct Listing {
    directory: Rc<Directory>,
    start: usize,
}

impl Listing {
    pub fn new(directory: &Rc<Directory>, start: usize, len: usize, unit: Gc<Unit>) -> Listing {
        lock(&directory.0).insert(start, (start + len, unit));
        Listing { directory: directory.clone(), start }
    }
}

impl Drop for Listing {
    fn drop(&mut self) {
        lock(&self.directory.0).remove(&self.start);
    }
}

/// One function of machine code. It is a cell, and is valid until the next collection.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Function(Gc<Unit>);

/// A place in a function.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Spot {
    /// A call, by its saved PC.
    Call(u32),
    Position(u32),
}

/// One of the logical frames at a spot.
#[derive(Clone, Copy)]
pub enum Step {
    Ruby { code: Code, line: i32 },
    Builtin(Method),
}

/// What is at an address.
#[derive(Clone, Copy)]
pub struct Found {
    pub function: Function,
    pub spot: Spot,
    /// Whether a call there has saved its PC, which then tells more.
    pub saves_pc: bool,
}

impl Jit {
    /// It allocates nothing, so a signal handler may ask.
    pub fn find_address(&self, address: usize) -> Option<Found> {
        let units = self.directory.0.try_lock().ok()?;
        let (&start, &(_, unit)) = units.range(..=address).next_back().filter(|(_, (end, _))| address < *end)?;
        let mark = unit.installed_if_any()?.source_map.mark_at((address - start) as u32);
        Some(Found { function: Function(unit), spot: Spot::Position(mark.position), saves_pc: mark.saves_pc })
    }
}

impl Function {
    /// # Safety
    /// The record must be linked.
    pub unsafe fn of_record(record: &Record) -> Option<Function> {
        if record.site & Record::COMPILED == 0 {
            return None;
        }
        // SAFETY: the record of compiled code points to the sites in its unit's state, and keeps that alive.
        let state = unsafe { &*((record.site - Record::COMPILED - offset_of!(State, sites)) as *const State) };
        state.itself.get().map(Function)
    }

    pub fn value(self) -> Value {
        self.0.value()
    }

    pub fn is_quick(self) -> bool {
        Unit::root(self.0).is_quick.get()
    }

    /// From its stack pointer up to its frame pointer.
    pub fn frame_bytes(self) -> usize {
        self.0.installed().source_map.frame_bytes as usize
    }

    /// How far above its stack pointer its record is, if it links one.
    pub fn record_offset(self) -> Option<usize> {
        self.0.installed().source_map.record_offset.map(|offset| offset as usize)
    }

    /// Whether the record names the builtin during this call.
    pub fn stores_callee(self, saved_pc: u32) -> bool {
        self.0.sites.get(saved_pc).is_some_and(|(site, _)| site.stores_callee)
    }

    pub fn calls_builtin(self, saved_pc: u32) -> bool {
        self.0.sites.get(saved_pc).is_some_and(|(site, _)| site.builtin.is_some())
    }

    /// Outermost first. All but the first are inlined.
    pub fn steps(self, spot: Spot) -> Vec<Step> {
        let mut steps = Vec::new();
        match spot {
            Spot::Call(saved_pc) => {
                if let Some((site, frames)) = self.0.sites.get(saved_pc) {
                    steps.extend(
                        frames.iter().map(|it| Step::Ruby { code: it.code, line: it.code.body.line_at(it.pc) }),
                    );
                    steps.extend(site.builtin.map(Step::Builtin));
                }
            }
            Spot::Position(id) => {
                let installed = self.0.installed();
                for position in installed.source_map.chain(id, &installed.referenced).into_iter().rev() {
                    let as_code = position.subject.downcast().map(|code| Step::Ruby { code, line: position.line });
                    steps.extend(as_code.or(position.subject.downcast().map(Step::Builtin)));
                }
            }
        }
        if steps.is_empty() {
            let Target { code, entry } = self.0.target;
            steps.push(Step::Ruby { code, line: code.body.line_at(entry.map_or(0, |head| head.pc)) });
        }
        steps
    }
}
