//! Checks a graph that has no dead code: every value is made before each use, on every path, and fits that use.

use crate::ir::{BlockId, End, Graph, Id, Node, Op, Rep};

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
    /// Each reached block's nearest dominator; the first block is its own.
    dominators: Vec<Option<usize>>,
    /// The block of each value that has been seen.
    makers: Vec<Option<usize>>,
    block: usize,
}

pub fn verify(graph: &Graph) -> Verdict {
    let (dominators, makers) = (vec![None; graph.blocks.len()], vec![None; graph.nodes.len()]);
    let mut verifier = Verifier { graph, dominators, makers, block: 0 };
    verifier.dominators[0] = Some(0);
    (0..graph.blocks.len()).try_for_each(|index| verifier.block(index).map_err(|fault| format!("b{index}: {fault}")))
}

impl Verifier<'_> {
    fn block(&mut self, index: usize) -> Verdict {
        let (graph, block) = (self.graph, &self.graph.blocks[index]);
        self.block = index;
        if self.dominators[index].is_none() {
            return require(matches!(block.end, End::Unreachable), || "no earlier block leads here".into());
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

    fn ancestors(&self, block: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(block), |&it| self.dominators[it].filter(|_| it > 0))
    }

    fn dominates_here(&self, block: usize) -> bool {
        self.ancestors(self.block).find(|&it| it <= block) == Some(block)
    }

    fn edge(&mut self, target: BlockId, values: &[Id]) -> Verdict {
        let (target, graph) = (target.0 as usize, self.graph);
        let parameters = &graph.blocks.get(target).ok_or("it jumps out of the graph")?.parameters;
        self.inputs(values, &parameters.iter().map(|&id| graph[id].rep).collect::<Vec<_>>())?;
        if target <= self.block {
            return require(self.dominates_here(target), || format!("it goes back to b{target}, which is no head"));
        }
        let (mut own, mut other) = (self.block, self.dominators[target].unwrap_or(self.block));
        while own != other {
            let later = if own > other { &mut own } else { &mut other };
            *later = self.dominators[*later].unwrap_or_default();
        }
        self.dominators[target] = Some(own);
        Ok(())
    }

    fn available(&self, id: Id) -> Verdict {
        let is_there =
            self.graph[id].op.floats() || self.makers[id.0 as usize].is_some_and(|it| self.dominates_here(it));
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
        self.graph.snapshot_of(exit).iter().try_for_each(|&id| self.available(id))
    }

    fn node(&self, node: &Node) -> Verdict {
        use Rep::{Bool, Float, Word};
        let first = node.arguments.first().map(|&id| &self.graph[id]);
        let reps = match node.op {
            op if op.floats() || op == Op::Phi || op == Op::Virtual => return Err("it belongs in no block".into()),
            Op::Binary(_) => vec![node.rep; 2],
            Op::Compare(_) => vec![first.map_or(Word, |it| if it.rep == Float { Float } else { Word }); 2],
            Op::Overflowed if !matches!(first.map(|it| it.op), Some(Op::Checked(_))) => {
                return Err("its input is not checked".into());
            }
            Op::Checked(_) | Op::Store(..) | Op::Barrier => vec![Word; 2],
            Op::Not | Op::Guard | Op::Confirm => vec![Bool],
            Op::Select => vec![Bool, node.rep, node.rep],
            Op::FloatFunction(_) | Op::FloatToWord | Op::CopyFloat | Op::IdentifyFloat | Op::BoxFloat => vec![Float],
            Op::Prepare(_) | Op::Poll(_) | Op::Count(_) => vec![],
            Op::Call => (0..node.arguments.len().max(1)).map(|at| if at > 0 { node.rep } else { Word }).collect(),
            _ => vec![Word],
        };
        self.inputs(&node.arguments, &reps)?;
        let needs_exit = matches!(node.op, Op::Guard | Op::Confirm | Op::Poll(_));
        require(node.exit.is_some() == needs_exit || node.op == Op::UnboxFloat, || "its exit is wrong".into())?;
        node.exit.map_or(Ok(()), |exit| self.exit(exit))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{Block, Width};

    /// `v2` is loaded on one arm of a branch, and passed on as `v3`, which is returned.
    fn diamond() -> Graph {
        let node = |op, rep, arguments: &[Id]| Node { op, rep, arguments: arguments.into(), exit: None };
        let block = |parameters, body, end| Block { parameters, body, end, is_cold: false };
        let nodes = vec![
            node(Op::Argument(1), Rep::Tagged, &[]),
            node(Op::IsCell, Rep::Bool, &[Id(0)]),
            node(Op::Load(Width::Word, 8), Rep::Tagged, &[Id(0)]),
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
        let needs_lost_value = |graph: &mut Graph| {
            (graph.exits, graph.snapshots, graph.blocks[2].end) = (vec![0], vec![vec![Id(2)]], End::Exit(0));
        };
        assert!(fault_after(needs_lost_value).contains("v2 is not made on every path"));
    }
}
