//! Global value numbering: an operation whose result follows from its inputs gives way to an equal one that dominates it.
//!
//! That takes out repeated checks for overflow and repeated unboxing too. A guard goes once `types` has seen its test pass.

use super::replacements::Replacements;
use crate::hir::{Dominators, Graph, Id, Op, Region, Rep, Scoped, Visit};

/// An operation and its inputs.
pub type Expression = (Op, Rep, [Option<Id>; 3]);

pub fn expression(op: Op, rep: Rep, arguments: &[Id]) -> Expression {
    (op, rep, [0, 1, 2].map(|index| arguments.get(index).copied()))
}

pub fn run(graph: &mut Graph) -> bool {
    let (mut available, mut replacements) = (Scoped::<Expression, Id>::default(), Replacements::default());
    for visit in Dominators::of(graph).walk() {
        let Visit::Enter(block) = visit else {
            available.leave();
            continue;
        };
        available.enter();
        for at in 0..graph.blocks[block].body.len() {
            let id = graph.blocks[block].body[at];
            if graph[id].op.reads() != Some(Region::Fixed) {
                continue;
            }
            replacements.update(graph, id);
            if let Some(original) = undone(graph, id) {
                replacements.add(id, original);
                continue;
            }
            if is_float_arithmetic(graph, id) {
                look_through_copies(graph, id);
            }
            let key = expression(graph[id].op, graph[id].rep, &graph[id].arguments);
            match available.get(key) {
                // Each result is an object of its own, which shows if it is a NaN.
                Some(earlier) if is_float_arithmetic(graph, id) => {
                    (graph[id].op, graph[id].arguments) = (Op::CopyFloat, [earlier].into_iter().collect());
                }
                Some(earlier) => replacements.add(id, earlier),
                None => available.insert(key, id),
            }
        }
    }
    replacements.apply(graph)
}

/// The value that a conversion gives back, if it undoes the one that made its input.
fn undone(graph: &Graph, id: Id) -> Option<Id> {
    let input = &graph[*graph[id].arguments.first()?];
    match (graph[id].op, input.op) {
        (Op::UnboxFloat, Op::BoxFloat) | (Op::Untag, Op::Tag) | (Op::Not, Op::Not) => Some(input.arguments[0]),
        _ => None,
    }
}

fn is_float_arithmetic(graph: &Graph, id: Id) -> bool {
    graph[id].rep == Rep::Float && matches!(graph[id].op, Op::Binary(_) | Op::FloatFunction(_))
}

fn look_through_copies(graph: &mut Graph, id: Id) {
    for at in 0..graph[id].arguments.len() {
        let input = &graph[graph[id].arguments[at]];
        if input.op == Op::CopyFloat {
            graph[id].arguments[at] = input.arguments[0];
        }
    }
}
