//! Load elimination: reuses what was read or stored, until something may have written its region of memory.
//!
//! A variable that a loop assigns is still stored in each round, but is carried to the next in a parameter of the head.

use smallvec::SmallVec;

use super::replacements::Replacements;
use super::value_numbering::{Expression, expression};
use crate::hir::types::Type;
use crate::hir::{Dominators, End, Field, Graph, Id, Op, Region, Rep};

/// So that long straight code does not make every branch slow to compile. The oldest are forgotten.
const MOST_KNOWN: usize = 48;

#[derive(Clone, Copy, PartialEq)]
struct Known {
    read: Expression,
    region: Region,
    value: Id,
}

/// What is known of memory at one point.
type Memory = Vec<Known>;

struct Pass<'a> {
    graph: &'a mut Graph,
    tree: Dominators,
    replacements: Replacements,
    /// At the start of each block, from the forward edges so far.
    entering: Vec<Option<Memory>>,
    /// For each loop's head, the reads whose values its last parameters are.
    carried: Vec<SmallVec<[Expression; 1]>>,
}

pub fn run(graph: &mut Graph) -> bool {
    let (tree, count) = (Dominators::of(graph), graph.blocks.len());
    let (entering, carried) = (vec![None; count], vec![SmallVec::new(); count]);
    let mut pass = Pass { graph, tree, replacements: Replacements::default(), entering, carried };
    pass.entering[0] = Some(Memory::new());
    for block in 0..count {
        if let Some(memory) = pass.entering[block].take() {
            pass.visit(block, memory);
        }
    }
    let has_carried = pass.carried.iter().any(|reads| !reads.is_empty());
    let has_changed = pass.replacements.apply(graph);
    if has_carried {
        unbox_parameters(graph);
    }
    has_changed
}

fn find(memory: &Memory, read: Expression) -> Option<Id> {
    memory.iter().rfind(|known| known.read == read).map(|known| known.value)
}

fn remember(memory: &mut Memory, known: Known) {
    if memory.len() == MOST_KNOWN {
        memory.remove(0);
    }
    memory.push(known);
}

impl Pass<'_> {
    fn visit(&mut self, block: usize, mut memory: Memory) {
        if self.tree.is_loop_head(block) {
            self.enter_loop(block, &mut memory);
        }
        for at in 0..self.graph.blocks[block].body.len() {
            self.visit_node(self.graph.blocks[block].body[at], &mut memory);
        }
        for target in self.graph.blocks[block].end.successors() {
            match &mut self.entering[target] {
                _ if target <= block => self.pass_carried(block, target, &memory),
                Some(other) => other.retain(|known| memory.contains(known)),
                empty => *empty = Some(memory.clone()),
            }
        }
    }

    fn visit_node(&mut self, id: Id, memory: &mut Memory) {
        self.replacements.update(self.graph, id);
        let node = &self.graph[id];
        match (node.op, node.op.reads()) {
            (_, Some(Region::Fixed)) => {}
            (op, Some(region)) => {
                let read = expression(op, node.rep, &node.arguments);
                match find(memory, read) {
                    Some(value) => self.replacements.add(id, value),
                    None => remember(memory, Known { read, region, value: id }),
                }
            }
            (Op::Set(field), _) if field.region() != Region::Untracked => {
                let (&value, place) = node.arguments.split_last().expect("a store has a value");
                let (read, region) = (expression(Op::Get(field), self.graph[value].rep, place), field.region());
                memory.retain(|known| known.region != region);
                remember(memory, Known { read, region, value });
            }
            _ => {
                let written = self.graph.writes(id);
                if !written.is_empty() {
                    memory.retain(|known| !written.intersects(known.region.into()));
                }
            }
        }
    }

    fn enter_loop(&mut self, head: usize, memory: &mut Memory) {
        if memory.is_empty() {
            return;
        }
        let inside = self.tree.loop_at(self.graph, head);
        let has_one_entry = self.tree.predecessors[head].len() == inside.latches.len() + 1;
        memory.retain_mut(|known| {
            if !inside.writes(known.region) {
                return true;
            }
            let is_variable = matches!(known.read.0, Op::Get(Field::Ivar(..) | Field::Global | Field::ArrayLength));
            let is_carried = is_variable && has_one_entry && !inside.clobbers(known.region);
            if is_carried {
                known.value = self.carry(head, *known);
            }
            is_carried
        });
    }

    fn carry(&mut self, head: usize, known: Known) -> Id {
        let rep = known.read.1;
        let parameter = self.graph.add(Op::Phi, rep, &[], Type::of_rep(rep));
        self.graph.blocks[head].parameters.push(parameter);
        self.carried[head].push(known.read);
        self.pass_on(self.tree.predecessors[head][0], known.value);
        parameter
    }

    /// A value that a back edge no longer knows is read again. Dead code goes if the loop does not use it.
    fn pass_carried(&mut self, latch: usize, head: usize, memory: &Memory) {
        for read @ (op, rep, [holder, ..]) in self.carried[head].clone() {
            let value = find(memory, read).unwrap_or_else(|| {
                let again = self.graph.add(op, rep, holder.as_slice(), Type::of_rep(rep));
                self.graph.blocks[latch].body.push(again);
                again
            });
            self.pass_on(latch, value);
        }
    }

    fn pass_on(&mut self, block: usize, value: Id) {
        let End::Jump(_, values) = &mut self.graph.blocks[block].end else { unreachable!("only jumps lead to a head") };
        values.push(value);
    }
}

/// Has a loop carry unboxed the Floats that it only boxes in order to store them.
fn unbox_parameters(graph: &mut Graph) {
    let tree = Dominators::of(graph);
    for head in (0..graph.blocks.len()).filter(|&block| tree.is_loop_head(block)) {
        for at in 0..graph.blocks[head].parameters.len() {
            let incoming = |graph: &mut Graph, from: usize| graph.blocks[from].end.values_mut()[at];
            let inputs: Vec<_> = tree.predecessors[head].iter().map(|&from| incoming(graph, from)).collect();
            if inputs.iter().any(|&input| graph[input].op != Op::BoxFloat) {
                continue;
            }
            for (&from, input) in tree.predecessors[head].iter().zip(inputs) {
                graph.blocks[from].end.values_mut()[at] = graph[input].arguments[0];
            }
            let unboxed = graph.add(Op::Phi, Rep::Float, &[], Type::of_rep(Rep::Float));
            let boxed = std::mem::replace(&mut graph.blocks[head].parameters[at], unboxed);
            (graph[boxed].op, graph[boxed].known) = (Op::BoxFloat, Type::of_rep(Rep::Float));
            graph[boxed].arguments.push(unboxed);
            graph.blocks[head].body.insert(0, boxed);
        }
    }
}
