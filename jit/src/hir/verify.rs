//! Checks a graph: every value is made before each use, on every path, and fits that use.

use super::{BlockId, Dominators, End, Graph, Id, IntegerOp, Node, Op, Rep, Target};

type Verdict = Result<(), String>;

fn require(holds: bool, fault: impl FnOnce() -> String) -> Verdict {
    if holds { Ok(()) } else { Err(fault()) }
}

/// Tagged values and words share their registers.
fn machine_rep(rep: Rep) -> Rep {
    if rep == Rep::Tagged { Rep::Word } else { rep }
}

struct Verifier<'a> {
    graph: &'a Graph,
    tree: Dominators,
    /// The block of each value that has been seen.
    makers: Vec<Option<usize>>,
    block: usize,
}

pub fn verify(graph: &Graph) -> Verdict {
    let mut verifier = Verifier { graph, tree: Dominators::of(graph), makers: vec![None; graph.nodes.len()], block: 0 };
    (0..graph.blocks.len()).try_for_each(|index| verifier.block(index).map_err(|fault| format!("b{index}: {fault}")))
}

impl Verifier<'_> {
    fn block(&mut self, index: usize) -> Verdict {
        let (graph, block) = (self.graph, &self.graph.blocks[index]);
        self.block = index;
        if !self.tree.is_reached(index) {
            return Ok(());
        }
        for &id in &block.parameters {
            require(graph[id].op == Op::Phi, || format!("the parameter v{} is an operation", id.0))?;
            self.define(id)?;
        }
        for &id in &block.body {
            self.node(&graph[id]).map_err(|fault| format!("v{} = {:?}: {fault}", id.0, graph[id].op))?;
            self.define(id)?;
        }
        match &block.end {
            End::Unreachable => Err("it has no end".into()),
            End::Jump(target, values) => self.edge(*target, values),
            End::Branch(test, yes, no) => {
                self.inputs(&[*test], &[Rep::Bool])?;
                [*yes, *no].into_iter().try_for_each(|target| self.edge(target, &[]))
            }
            End::Return(value) => self.inputs(&[*value], &[Rep::Word]),
            End::Exit(exit) => self.exit(*exit),
        }
    }

    fn define(&mut self, id: Id) -> Verdict {
        require(self.makers[id.0 as usize].replace(self.block).is_none(), || format!("v{} is made twice", id.0))
    }

    fn edge(&mut self, target: BlockId, values: &[Id]) -> Verdict {
        let (target, graph) = (target.index(), self.graph);
        self.inputs(values, &graph.blocks[target].parameters.iter().map(|&id| graph[id].rep).collect::<Vec<_>>())?;
        let is_sound = target > self.block || self.tree.dominates(target, self.block);
        require(is_sound, || format!("it goes back to b{target}, which is no head"))
    }

    fn available(&self, id: Id) -> Verdict {
        let is_there = self.graph[id].op.floats()
            || self.makers[id.0 as usize].is_some_and(|it| self.tree.dominates(it, self.block));
        require(is_there, || format!("v{} is not made on every path to its use", id.0))
    }

    fn inputs(&self, values: &[Id], reps: &[Rep]) -> Verdict {
        require(values.len() == reps.len(), || format!("it has {} inputs for {}", values.len(), reps.len()))?;
        values.iter().zip(reps).try_for_each(|(&id, &rep)| {
            let found = self.graph[id].rep;
            require(machine_rep(found) == machine_rep(rep), || format!("v{} is {found:?}, not {rep:?}", id.0))?;
            self.available(id)
        })
    }

    fn exit(&self, exit: u32) -> Verdict {
        require((exit as usize) < self.graph.exits.len(), || format!("there is no exit {exit}"))?;
        self.graph.values_at(exit).iter().try_for_each(|&id| self.available(id))
    }

    fn node(&self, node: &Node) -> Verdict {
        use Rep::{Bool, Float, Word};
        let count = node.arguments.len();
        let compares_floats = node.arguments.first().is_some_and(|&id| self.graph[id].rep == Float);
        let reps = match node.op {
            op if op.floats() || op == Op::Phi || op == Op::Virtual => return Err("it belongs in no block".into()),
            Op::Binary(_) => vec![node.rep; 2],
            Op::Compare(_) if compares_floats => vec![Float; 2],
            Op::Compare(_) | Op::CompareIntegers(_) | Op::Overflows(_) | Op::Integer(_) | Op::Barrier => vec![Word; 2],
            Op::ExactInteger(_) => vec![Word; 2],
            Op::Remainder => vec![Word; 3],
            Op::Get(field) => vec![Word; 1 + usize::from(field.is_indexed())],
            Op::Set(field) => vec![Word; 2 + usize::from(field.is_indexed())],
            Op::Not | Op::Guard | Op::Confirm => vec![Bool],
            Op::Select => vec![Bool, node.rep, node.rep],
            Op::FloatFunction(_) | Op::FloatToWord | Op::CopyFloat | Op::IdentifyFloat | Op::BoxFloat => vec![Float],
            Op::Prepare(_) | Op::Poll(_) | Op::Count(..) | Op::Profile(_) | Op::LoopEntry | Op::Allocate { .. } => {
                vec![]
            }
            Op::Call(call) if matches!(self.graph.calls[call as usize].target, Target::Math(_)) => vec![Float; count],
            Op::Call(_) | Op::Arguments => vec![Word; count],
            _ => vec![Word],
        };
        self.inputs(&node.arguments, &reps)?;
        let needs_exit = matches!(node.op, Op::Guard | Op::Confirm | Op::Poll(_) | Op::LoopEntry);
        let may_exit = node.op == Op::UnboxFloat || matches!(node.op, Op::Integer(it) if IntegerOp::may_overflow(it));
        require(node.exit.is_some() == needs_exit || may_exit, || "its exit is wrong".into())?;
        node.exit.map_or(Ok(()), |exit| self.exit(exit))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hir::types::Type;
    use crate::hir::{Block, Field};

    /// `v2` is loaded on one arm of a branch, and passed on as `v3`, which is returned.
    fn diamond() -> Graph {
        let node = |op, rep, arguments: &[Id]| Node {
            op,
            rep,
            known: Type::ANY,
            arguments: arguments.into(),
            exit: None,
            position: 0,
        };
        let block = |parameters, body, end| Block { parameters, body, end, is_cold: false };
        let nodes = vec![
            node(Op::Argument(1), Rep::Tagged, &[]),
            node(Op::IsCell, Rep::Bool, &[Id(0)]),
            node(Op::Get(Field::Global), Rep::Tagged, &[Id(0)]),
            node(Op::Phi, Rep::Tagged, &[]),
        ];
        let blocks = vec![
            block(vec![], vec![Id(1)], End::Branch(Id(1), BlockId(1), BlockId(2))),
            block(vec![], vec![Id(2)], End::Jump(BlockId(3), vec![Id(2)])),
            block(vec![], vec![], End::Jump(BlockId(3), vec![Id(0)])),
            block(vec![Id(3)], vec![], End::Return(Id(3))),
        ];
        Graph { nodes, blocks, ..Graph::default() }
    }

    #[test]
    fn accepts_a_sound_graph_and_names_each_fault() {
        let fault_after = |spoil: fn(&mut Graph)| {
            let mut graph = diamond();
            spoil(&mut graph);
            verify(&graph).unwrap_err()
        };
        assert_eq!(verify(&diamond()), Ok(()));
        assert!(fault_after(|it| it.blocks[3].end = End::Return(Id(2))).contains("v2 is not made on every path"));
        assert!(fault_after(|it| it.blocks[3].end = End::Return(Id(1))).contains("v1 is Bool"));
        assert!(fault_after(|it| it.blocks[2].end = End::Jump(BlockId(3), vec![])).contains("0 inputs for 1"));
        assert!(fault_after(|it| it.blocks[3].end = End::Jump(BlockId(2), vec![])).contains("no head"));
        assert!(fault_after(|it| it.blocks[2].body.push(Id(2))).contains("made twice"));
        assert!(fault_after(|it| it.nodes[2].op = Op::Virtual).contains("belongs in no block"));
        assert!(fault_after(|it| it.blocks[2].end = End::Exit(0)).contains("there is no exit 0"));
    }
}
