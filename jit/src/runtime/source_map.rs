//! From an offset in machine code to its line and its inlined calls.
//!
//! All code has one, so that a profile can begin in a program that is warm. Few are ever read, so they are packed.

use cranelift_codegen::CompiledCode;
use cranelift_codegen::ir::SourceLoc;
use lazuli_interp::abi::Value;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::hir::{Position, PositionId, Positions};
use crate::lower;

/// What a run of machine code comes from.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Mark {
    pub position: PositionId,
    /// Whether a call there has saved its PC.
    pub saves_pc: bool,
}

impl Mark {
    pub fn location(self) -> SourceLoc {
        SourceLoc::new(self.position << 1 | u32::from(self.saves_pc))
    }

    fn from_bits(bits: u32) -> Mark {
        Mark { position: bits >> 1, saves_pc: bits & 1 != 0 }
    }
}

pub struct SourceMap {
    /// Where each run starts, from the start of the one before, and its mark.
    runs: Box<[u8]>,
    /// For each position: its caller, its subject's index among what the code refers to, and its line.
    positions: Box<[u8]>,
    /// From the stack pointer up to the frame pointer.
    pub frame_bytes: u32,
    /// From the stack pointer, if the code links a record.
    pub record_offset: Option<u32>,
}

fn pack<T: Serialize>(items: impl Iterator<Item = T>) -> Box<[u8]> {
    items.fold(Vec::new(), |bytes, item| postcard::to_extend(&item, bytes).expect("numbers can be packed")).into()
}

fn unpack<T: DeserializeOwned>(mut bytes: &[u8]) -> impl Iterator<Item = T> {
    std::iter::from_fn(move || {
        let (item, rest) = postcard::take_from_bytes(bytes).ok()?;
        bytes = rest;
        Some(item)
    })
}

impl SourceMap {
    /// `referenced` is sorted, and has the subject of each position.
    pub fn new(
        code: &CompiledCode,
        positions: &Positions,
        referenced: &[Value],
        has_record: bool,
    ) -> Option<SourceMap> {
        let (mut start, mut mark) = (0, 0);
        let runs = code.buffer.get_srclocs_sorted().iter().filter_map(|run| {
            if run.loc.is_default() || run.loc.bits() == mark {
                return None;
            }
            mark = run.loc.bits();
            Some((run.start - std::mem::replace(&mut start, run.start), mark))
        });
        let index_of = |subject: Value| referenced.partition_point(|it| it.bits() < subject.bits()) as u32;
        let layout = code.buffer.frame_layout()?;
        Some(SourceMap {
            runs: pack(runs),
            positions: pack(positions.iter().map(|it| (it.caller, index_of(it.subject), it.line))),
            frame_bytes: layout.frame_to_fp_offset,
            record_offset: has_record.then(|| layout.stackslots[lower::area_slot()].offset),
        })
    }

    /// It allocates nothing, so a signal handler may ask.
    pub fn mark_at(&self, offset: u32) -> Mark {
        let (mut start, mut found) = (0, 0);
        for (distance, mark) in unpack::<(u32, u32)>(&self.runs) {
            start += distance;
            if start > offset {
                break;
            }
            found = mark;
        }
        Mark::from_bits(found)
    }

    /// A position and the calls that it was inlined at, innermost first.
    pub fn chain(&self, id: PositionId, referenced: &[Value]) -> Vec<Position> {
        let all: Vec<(u32, u32, i32)> = unpack(&self.positions).take(id as usize).collect();
        let at = |id: PositionId| {
            let &(caller, subject, line) = all.get(id.checked_sub(1)? as usize)?;
            Some(Position { caller, subject: referenced[subject as usize], line })
        };
        std::iter::successors(at(id), |position| at(position.caller)).collect()
    }
}
