//! The passes over the IR, and the order in which the two tiers run them. They need nothing of the VM.
//!
//! Inlining and escape analysis are not among them: each feeds the other at every call, so the frontend does both in
//! its one walk, where passes would have to be repeated for each level of blocks and iterators.

mod control_flow;
mod dead_code;
mod licm;
mod load_elimination;
mod ranges;
mod replacements;
mod threading;
mod types;
mod value_numbering;

use crate::Pass;
use crate::config::Passes;
use crate::hir::{Graph, verify};

/// A chain of loads and arithmetic that is deeper than this is shared only in part.
const MOST_SHARING_ROUNDS: usize = 3;

struct Pipeline<'a> {
    graph: &'a mut Graph,
    passes: Passes,
    verifies: bool,
}

pub fn optimize(graph: &mut Graph, passes: Passes, verifies: bool) {
    let mut pipeline = Pipeline { graph, passes, verifies };
    pipeline.run("dead code", dead_code::run);
    pipeline.share();
    pipeline.fold(Pass::Types, types::run);
    if pipeline.optional(Pass::Hoist, licm::run) {
        pipeline.share();
        pipeline.fold(Pass::Types, types::run);
    }
    if pipeline.fold(Pass::Ranges, ranges::run) && pipeline.optional(Pass::Numbering, value_numbering::run) {
        pipeline.fold(Pass::Types, types::run);
    }
    pipeline.run("dead code", dead_code::run);
    if pipeline.run("jump threading", threading::run) {
        pipeline.run("dead code", dead_code::run);
    }
}

impl Pipeline<'_> {
    /// Each pass says whether it has changed anything.
    fn run(&mut self, name: &str, pass: fn(&mut Graph) -> bool) -> bool {
        let has_changed = pass(self.graph);
        if self.verifies
            && let Err(fault) = verify::verify(self.graph)
        {
            panic!("the IR is not valid after {name}: {fault}");
        }
        has_changed
    }

    fn optional(&mut self, which: Pass, pass: fn(&mut Graph) -> bool) -> bool {
        self.passes.has(which) && self.run(which.name(), pass)
    }

    /// A shared address can make two loads the same, and a shared load two sums.
    fn share(&mut self) {
        self.optional(Pass::Numbering, value_numbering::run);
        for _ in 0..MOST_SHARING_ROUNDS {
            if !self.optional(Pass::Loads, load_elimination::run)
                || !self.optional(Pass::Numbering, value_numbering::run)
            {
                break;
            }
        }
    }

    /// Runs a pass that decides tests, and drops the paths that those rule out.
    fn fold(&mut self, which: Pass, pass: fn(&mut Graph) -> bool) -> bool {
        let has_changed = self.optional(which, pass);
        if has_changed {
            self.run("control flow", control_flow::run);
        }
        has_changed
    }
}
