//! From a tree to the backtracker's instructions.

use std::collections::HashMap;

use super::{Bytecode, Class, Op, Shortcut, group_local};
use crate::syntax::{Anchor, Charset, Node, Set, Tree};

struct Compiler<'a> {
    tree: &'a Tree,
    code: Bytecode,
    /// The index of each set by its address, so that the copies in an unrolled repeat share it.
    sets: HashMap<*const Set, usize>,
    /// The branches of the innermost atomic group or look-around.
    branches: Vec<usize>,
}

static ANY: std::sync::LazyLock<Node> = std::sync::LazyLock::new(|| Node::Set(Set::all()));

impl Bytecode {
    pub fn compile(tree: &Tree, charset: Charset) -> Self {
        let has_word = tree.root.any(&|node| matches!(node, Node::Anchor(Anchor::Word { .. })));
        let code = Self {
            ops: Vec::new(),
            sets: Vec::new(),
            entries: vec![0; tree.groups + 1],
            shortcuts: Vec::new(),
            locals: group_local(tree.groups + 1),
            memoize: tree.is_memoizable(),
            logs_captures: tree
                .root
                .any(&|node| matches!(node, Node::Backref { target, .. } if target.level.is_some())),
            charset,
            word: Class::new(&if has_word { charset.word() } else { Set::default() }),
        };
        let mut compiler = Compiler { tree, code, sets: HashMap::new(), branches: Vec::new() };
        compiler.node(&tree.root);
        compiler.emit(Op::Match);
        for (group, body) in tree.bodies().into_iter().enumerate().filter(|&(group, _)| tree.called[group]) {
            compiler.code.entries[group] = compiler.here();
            if group == 0 {
                compiler.node(body)
            } else {
                compiler.capture(group, body)
            }
            compiler.emit(Op::Return);
        }
        compiler.code
    }
}

impl Compiler<'_> {
    fn here(&self) -> usize {
        self.code.ops.len()
    }

    fn emit(&mut self, op: Op) -> usize {
        self.code.ops.push(op);
        self.here() - 1
    }

    /// Leaves room for an instruction whose target is not known yet.
    fn hole(&mut self) -> usize {
        self.emit(Op::Fail)
    }

    fn fill_jump(&mut self, hole: usize) {
        self.code.ops[hole] = Op::Jump(self.here());
    }

    /// Makes `hole` a choice between the code at `body` and the code that comes next.
    fn fill_split(&mut self, hole: usize, body: usize, greedy: bool) {
        let (first, second) = if greedy { (body, self.here()) } else { (self.here(), body) };
        let branch = self.code.shortcuts.len();
        self.code.shortcuts.push(None);
        self.branches.push(branch);
        self.code.ops[hole] = Op::Split { first: first as u32, second: second as u32, branch: branch as u32 };
    }

    fn locals(&mut self, count: usize) -> usize {
        self.code.locals += count;
        self.code.locals - count
    }

    fn node(&mut self, node: &Node) {
        let op = match node {
            Node::Char(code) => Op::Char(*code),
            Node::Set(set) => Op::Set(*self.sets.entry(set).or_insert_with(|| {
                self.code.sets.push(Class::new(set));
                self.code.sets.len() - 1
            })),
            Node::Anchor(anchor) => Op::Anchor(*anchor),
            Node::Keep => Op::Keep,
            Node::Backref { target, fold } => Op::Backref { target: target.clone(), fold: *fold },
            Node::Call(target) => Op::Call(target.groups[0]),
            Node::Group { number, .. } if self.tree.called[*number] => Op::Call(*number),
            Node::Group { body, number } => return self.capture(*number, body),
            Node::Concat(nodes) => return nodes.iter().for_each(|node| self.node(node)),
            Node::Alt(nodes) => return self.choice(nodes, false),
            Node::Repeat { body, min, max, greedy } => return self.repeat(body, *min, *max, *greedy),
            Node::Atomic(body) => return self.atomic(body, false, false, false),
            Node::Look { body, behind, negated } => return self.atomic(body, true, *behind, *negated),
            Node::Absent(body) => return self.absent(body),
            Node::Conditional { test, branches } => return self.conditional(test.groups.first().copied(), branches),
        };
        self.emit(op);
    }

    fn capture(&mut self, group: usize, body: &Node) {
        self.emit(Op::Open(group));
        self.node(body);
        self.emit(Op::Close(group));
    }

    fn choice(&mut self, nodes: &[Node], behind: bool) {
        let mut exits = Vec::new();
        for (index, node) in nodes.iter().enumerate() {
            let split = (index + 1 < nodes.len()).then(|| self.hole());
            if behind {
                self.emit(Op::Back(node.fixed_len().unwrap_or(0)));
            }
            self.node(node);
            if let Some(split) = split {
                exits.push(self.hole());
                self.fill_split(split, split + 1, true);
            }
        }
        exits.into_iter().for_each(|exit| self.fill_jump(exit));
    }

    fn repeat(&mut self, body: &Node, min: u32, max: Option<u32>, greedy: bool) {
        let Some(max) = max else { return self.endless(body, min, greedy) };
        (0..min).for_each(|_| self.node(body));
        let mut splits = Vec::new();
        for _ in min..max {
            splits.push(self.hole());
            self.node(body);
        }
        splits.into_iter().for_each(|split| self.fill_split(split, split + 1, greedy));
    }

    /// The last required round is the loop's first, or else nested `+` would double the code at each level.
    fn endless(&mut self, body: &Node, min: u32, greedy: bool) {
        (1..min).for_each(|_| self.node(body));
        let skip = (min == 0).then(|| self.hole());
        let top = self.here();
        let end_round = (body.min_len() == 0).then(|| {
            let mut groups = 0..0;
            body.walk(&mut |node| {
                if let Node::Group { number, .. } = *node {
                    groups = if groups.is_empty() { number as u16 } else { groups.start }..number as u16 + 1;
                }
            });
            let local = self.locals(1 + groups.len() * 2) as u32;
            self.emit(Op::StartRound { local, groups: groups.clone() });
            (local, groups)
        });
        self.node(body);
        if let Some((local, groups)) = end_round {
            self.emit(Op::EndRound { local, groups, exit: self.here() as u32 + 2 });
        }
        let again = self.hole();
        for split in skip.into_iter().chain([again]) {
            self.fill_split(split, top, greedy);
        }
    }

    fn atomic(&mut self, body: &Node, rewind: bool, behind: bool, negated: bool) {
        let local = self.locals(2);
        self.emit(Op::Mark(local));
        let otherwise = negated.then(|| self.hole());
        let outer = std::mem::take(&mut self.branches);
        self.choice(body.alternatives(), behind);
        let cut = self.emit(Op::Cut { local, rewind });
        let inner = std::mem::replace(&mut self.branches, outer);
        let skips_captures = body.any(&|node| matches!(node, Node::Group { .. } | Node::Keep));
        for branch in inner {
            self.code.shortcuts[branch] = Some(Shortcut { cut: cut as u32, skips_captures });
        }
        if let Some(otherwise) = otherwise {
            self.emit(Op::Fail);
            self.fill_split(otherwise, otherwise + 1, true);
            // The `Cut` takes this branch with it, and must not record that as a way through an enclosing group.
            self.branches.pop();
        }
    }

    /// At each position that has a character left within bounds, the first match of `body` bounds the group's end.
    fn absent(&mut self, body: &Node) {
        let local = self.locals(4);
        self.emit(Op::Unbound(local));
        let top = self.hole();
        self.emit(Op::Mark(local + 2));
        for (node, rewind) in [(&*ANY, true), (body, false)] {
            self.node(node);
            self.emit(Op::Within(local));
            self.emit(Op::Cut { local: local + 2, rewind });
        }
        self.emit(Op::Bound(local));
        self.fill_split(top, top + 1, true);
        self.emit(Op::Within(local));
        let step = self.hole();
        self.node(&ANY);
        self.emit(Op::Jump(top));
        self.fill_split(step, step + 1, true);
    }

    fn conditional(&mut self, group: Option<usize>, [yes, no]: &[Node; 2]) {
        let Some(group) = group else { return self.node(no) };
        let test = self.hole();
        self.node(yes);
        let exit = self.hole();
        self.code.ops[test] = Op::Unless { group: group as u32, to: self.here() as u32 };
        self.node(no);
        self.fill_jump(exit);
    }
}
