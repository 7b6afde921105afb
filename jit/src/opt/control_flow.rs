//! Simplifies control flow after tests have become constants: drops their guards, the arms that cannot run, and the
//! parameters that are left with one value.

use super::replacements::Replacements;
use crate::hir::{Dominators, End, Graph, Id, Op};

pub fn run(graph: &mut Graph) -> bool {
    for block in 0..graph.blocks.len() {
        fold_tests(graph, block);
    }
    let tree = Dominators::of(graph);
    let mut replacements = Replacements::default();
    for block in 0..graph.blocks.len() {
        if tree.is_reached(block) {
            drop_trivial_parameters(graph, block, &tree.predecessors[block], &mut replacements);
        } else {
            graph.blocks[block] = Default::default();
        }
    }
    replacements.apply(graph);
    true
}

fn truth_of(graph: &Graph, test: Id) -> Option<bool> {
    if let Op::Constant(bits) = graph[test].op { Some(bits != 0) } else { None }
}

fn fold_tests(graph: &mut Graph, block: usize) {
    let outcome = |graph: &Graph, id: Id| match graph[id].op {
        Op::Guard | Op::Confirm => truth_of(graph, graph[id].arguments[0]),
        _ => None,
    };
    let mut body = std::mem::take(&mut graph.blocks[block].body);
    body.retain(|&id| outcome(graph, id) != Some(true));
    if let Some(failing) = body.iter().position(|&id| outcome(graph, id) == Some(false)) {
        graph.blocks[block].end = End::Exit(graph[body[failing]].exit.expect("a guard has an exit"));
        body.truncate(failing);
    }
    graph.blocks[block].body = body;
    if let End::Branch(test, yes, no) = graph.blocks[block].end
        && let Some(truth) = truth_of(graph, test)
    {
        graph.blocks[block].end = End::Jump(if truth { yes } else { no }, Vec::new());
    }
}

fn drop_trivial_parameters(graph: &mut Graph, block: usize, predecessors: &[usize], replacements: &mut Replacements) {
    for at in (0..graph.blocks[block].parameters.len()).rev() {
        let parameter = graph.blocks[block].parameters[at];
        let mut inputs = predecessors.iter().map(|&from| replacements.resolve(graph.blocks[from].end.values_mut()[at]));
        let Some(only) = inputs.next().filter(|&first| inputs.all(|other| other == first || other == parameter)) else {
            continue;
        };
        replacements.add(parameter, only);
        graph.blocks[block].parameters.remove(at);
        for &from in predecessors {
            if let End::Jump(_, values) = &mut graph.blocks[from].end {
                values.remove(at);
            }
        }
    }
}
