//! The passes over a finished graph. They need nothing of the VM, and run on a compiler thread.

mod dead_code;
mod slots;
mod threading;
mod verify;

pub use slots::Slots;

use crate::ir::Graph;

pub fn tidy(graph: &mut Graph) {
    dead_code::remove(graph);
    threading::thread_jumps(graph);
    dead_code::remove(graph);
}

pub fn finish(graph: &mut Graph, verifies: bool) -> Slots {
    tidy(graph);
    if let Some(fault) = verifies.then(|| verify::verify(graph).err()).flatten() {
        panic!("the IR is not valid: {fault}");
    }
    slots::assign(graph)
}
