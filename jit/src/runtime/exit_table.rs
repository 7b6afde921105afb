//! A unit's exits and their frame states, packed into bytes. Most are never taken, so only an exit unpacks its own.

use lazuli_interp::abi::Value;
use serde::{Deserialize, Serialize};

use crate::hir::frame_state::{Exit, FrameState, Source};
use crate::hir::{Graph, Id, Op, Rep};
use crate::lower::Slots;

/// Where one of a frame state's values is at an exit.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Location {
    Slot(u32, Rep),
    Constant(u64),
    Float(f64),
    /// It is this address in the area.
    Area(u32),
}

#[derive(Default)]
pub struct ExitTable(Box<[u8]>);

/// An exit as the table has it. Its `frame_state` is a position in the table.
#[derive(Serialize, Deserialize)]
pub struct PackedExit {
    pub exit: Exit,
    /// Where the result of the call is, so that a throw can be seen with no more unpacking.
    pub outcome: Option<Location>,
}

fn append(bytes: &mut Vec<u8>, item: &impl Serialize) -> u32 {
    let position = bytes.len() as u32;
    postcard::to_io(item, bytes).expect("a vector takes any bytes");
    position
}

fn locate(graph: &Graph, slots: &Slots, id: Id) -> Location {
    match (graph[id].op, graph[id].rep) {
        (Op::Constant(bits), Rep::Float) => Location::Float(f64::from_bits(bits)),
        (Op::Constant(bits), Rep::Bool) => Location::Constant(Value::bool(bits != 0).bits()),
        (Op::Constant(bits), _) => Location::Constant(bits),
        (Op::Area(offset), _) => Location::Area(offset),
        (_, rep) => Location::Slot(slots.of(id).expect("a value of an exit has a slot").index, rep),
    }
}

impl ExitTable {
    /// With the position of each exit that the graph still has, which is what its code passes.
    pub fn of(graph: &Graph, slots: &Slots) -> (ExitTable, Vec<Option<u32>>) {
        let (mut bytes, mut exits, mut states) =
            (Vec::new(), vec![None; graph.exits.len()], vec![None; graph.frame_states.len()]);
        for number in graph.used_exits() {
            if exits[number as usize].is_some() {
                continue;
            }
            let exit = graph.exits[number as usize];
            let state = &graph.frame_states[exit.frame_state as usize];
            let frame_state = *states[exit.frame_state as usize].get_or_insert_with(|| {
                let locations: Vec<_> = state.values.iter().map(|&id| locate(graph, slots, id)).collect();
                append(&mut bytes, &(locations, state))
            });
            let outcome = match state.outcome {
                Some(Source::Saved(index)) => Some(locate(graph, slots, state.values[index as usize])),
                _ => None,
            };
            exits[number as usize] =
                Some(append(&mut bytes, &PackedExit { exit: Exit { frame_state, ..exit }, outcome }));
        }
        (ExitTable(bytes.into()), exits)
    }

    fn read<'a, T: Deserialize<'a>>(&'a self, position: u32) -> T {
        postcard::from_bytes(&self.0[position as usize..]).expect("the table has this at that position")
    }

    pub fn exit(&self, position: u32) -> PackedExit {
        self.read(position)
    }

    pub fn frame_state(&self, exit: &Exit) -> (Vec<Location>, FrameState) {
        self.read(exit.frame_state)
    }
}
