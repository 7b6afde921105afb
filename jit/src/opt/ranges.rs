//! Range analysis: drops the checks for overflow, sign and bounds that an Integer's least and greatest value decide.
//!
//! A loop's head assumes the range that it is entered with. Where a back edge exceeds that, it is widened, and the
//! analysis starts again.

use lazuli_interp::abi::Value;

use super::replacements::Replacements;
use crate::hir::types::{self, Type};
use crate::hir::{Arithmetic, Dominators, End, Field, Graph, Id, IntegerOp, Op, Relation, Rep, Scoped, Visit};

/// What a bound that keeps moving is widened to, in turn.
const LOWER_LIMITS: [i64; 2] = [0, i64::MIN];
const UPPER_LIMITS: [i64; 2] = [u32::MAX as i64, i64::MAX];
/// After this many analyses, loops assume nothing.
const MOST_ROUNDS: usize = 8;

/// Of a word, or of a tagged value if it is an Integer.
#[derive(Clone, Copy, PartialEq)]
struct Range {
    least: i64,
    most: i64,
}

impl Range {
    const WORD: Range = Range { least: i64::MIN, most: i64::MAX };
    const FIXNUM: Range = Range { least: Value::MIN_FIXNUM, most: Value::MAX_FIXNUM };

    fn new(least: i64, most: i64) -> Range {
        Range { least, most }
    }

    fn of_rep(rep: Rep) -> Range {
        if rep == Rep::Tagged { Range::FIXNUM } else { Range::WORD }
    }

    fn union(self, other: Range) -> Range {
        Range::new(self.least.min(other.least), self.most.max(other.most))
    }

    /// Where nothing is left, the code cannot be reached, and keeps what it had.
    fn within(self, other: Range) -> Range {
        let both = Range::new(self.least.max(other.least), self.most.min(other.most));
        if both.least <= both.most { both } else { self }
    }

    fn widened_for(self, other: Range) -> Range {
        let lower = LOWER_LIMITS.into_iter().find(|&limit| limit <= other.least).filter(|_| other.least < self.least);
        let upper = UPPER_LIMITS.into_iter().find(|&limit| limit >= other.most).filter(|_| other.most > self.most);
        Range::new(lower.unwrap_or(self.least), upper.unwrap_or(self.most))
    }

    /// The result's range, and whether it is sure to be a fixnum.
    fn combine(self, operation: IntegerOp, other: Range) -> (Range, bool) {
        if matches!(operation, IntegerOp::And | IntegerOp::Or | IntegerOp::Xor) {
            return (self.bitwise(operation == IntegerOp::And, other).unwrap_or(Range::FIXNUM), true);
        }
        let corners =
            [(self.least, other.least), (self.least, other.most), (self.most, other.least), (self.most, other.most)];
        let mut results = corners.map(|(x, y)| operation.apply(x, y));
        results.sort_unstable();
        let cut = |bound: i128| bound.clamp(Value::MIN_FIXNUM.into(), Value::MAX_FIXNUM.into()) as i64;
        let range = Range::new(cut(results[0]), cut(results[3]));
        (range, results[0] == range.least.into() && results[3] == range.most.into())
    }

    fn bitwise(self, is_and: bool, other: Range) -> Option<Range> {
        let most = match (is_and, self.least >= 0, other.least >= 0) {
            (true, true, true) => self.most.min(other.most),
            (true, true, false) => self.most,
            (true, false, true) => other.most,
            (false, true, true) => ((self.most.max(other.most) as u64 + 1).next_power_of_two() - 1) as i64,
            _ => return None,
        };
        Some(Range::new(0, most))
    }

    fn decides(self, relation: Relation, other: Range) -> Option<bool> {
        let (is_less, is_greater) = (self.most < other.least, self.least > other.most);
        match relation {
            Relation::Equal if is_less || is_greater => Some(false),
            Relation::Equal => (self == other && self.least == self.most).then_some(true),
            Relation::Below if self.least < 0 || other.least < 0 => None,
            Relation::Less | Relation::Below => (is_less || self.least >= other.most).then_some(is_less),
            Relation::LessOrEqual => (is_greater || self.most <= other.least).then_some(!is_greater),
        }
    }
}

enum Change {
    Decide(bool),
    DropCheck,
    Become(Op),
    Replace(Id),
    /// The guard's input is a test that has this answer there.
    DecideInput(bool),
}

struct Analysis<'a> {
    graph: &'a Graph,
    tree: &'a Dominators,
    /// Where each node is made. A loop's parameters keep theirs from one round to the next.
    ranges: Vec<Option<Range>>,
    narrowed: Scoped<Id, Range>,
    changes: Vec<(Id, Change)>,
    /// A loop's head has assumed too much.
    must_repeat: bool,
}

pub fn run(graph: &mut Graph) -> bool {
    let is_relevant = |id: Id| matches!(graph[id].op, Op::Integer(_) | Op::CompareIntegers(_) | Op::Remainder);
    if !graph.placed().any(is_relevant) {
        return false;
    }
    let changes = analyze(graph, &Dominators::of(graph));
    let (has_changed, mut replacements) = (!changes.is_empty(), Replacements::default());
    for (id, change) in changes {
        match change {
            Change::Decide(truth) => replacements.add(id, graph.boolean(truth)),
            Change::DropCheck => graph[id].exit = None,
            Change::Become(op) => graph[id].op = op,
            Change::Replace(other) => replacements.add(id, other),
            Change::DecideInput(truth) => graph[id].arguments[0] = graph.boolean(truth),
        }
    }
    replacements.apply(graph);
    has_changed
}

fn analyze(graph: &Graph, tree: &Dominators) -> Vec<(Id, Change)> {
    let (visits, ranges) = (tree.walk(), vec![None; graph.nodes.len()]);
    let mut analysis =
        Analysis { graph, tree, ranges, narrowed: Scoped::default(), changes: Vec::new(), must_repeat: true };
    for round in 0.. {
        if !std::mem::take(&mut analysis.must_repeat) {
            break;
        }
        analysis.changes.clear();
        for (index, block) in graph.blocks.iter().enumerate() {
            for &parameter in &block.parameters {
                match tree.is_loop_head(index) {
                    true if round < MOST_ROUNDS => {}
                    true => analysis.ranges[parameter.index()] = Some(Range::of_rep(graph[parameter].rep)),
                    false => analysis.ranges[parameter.index()] = None,
                }
            }
        }
        for &visit in &visits {
            match visit {
                Visit::Enter(block) => analysis.visit_block(block),
                Visit::Leave => analysis.narrowed.leave(),
            }
        }
    }
    analysis.changes
}

impl Analysis<'_> {
    fn range_of(&self, id: Id) -> Range {
        let node = &self.graph[id];
        match (node.op, node.rep) {
            (Op::Constant(bits), Rep::Word) => Range::new(bits as i64, bits as i64),
            (Op::Constant(bits), Rep::Tagged) if node.known == Type::INTEGER => {
                Range::new(bits as i64 >> 1, bits as i64 >> 1)
            }
            (Op::Untag, _) => self.range_of(node.arguments[0]),
            _ => self.narrowed.get(id).or(self.ranges[id.index()]).unwrap_or(Range::of_rep(node.rep)),
        }
    }

    fn narrow(&mut self, id: Id, least: i64, most: i64) {
        self.narrowed.insert(id, self.range_of(id).within(Range::new(least, most)));
    }

    fn learn(&mut self, test: Id, truth: bool) {
        let (relation, left, right) = match (self.graph[test].op, &self.graph[test].arguments[..]) {
            (Op::Not, &[inner]) => return self.learn(inner, !truth),
            (Op::CompareIntegers(relation), &[left, right]) => (relation, left, right),
            _ => return,
        };
        let (low, high, gap) = match (relation, truth) {
            (Relation::Equal, true) => return self.narrow(left, self.range_of(right).least, self.range_of(right).most),
            (Relation::Below, true) if self.range_of(right).least >= 0 => {
                self.narrow(left, 0, i64::MAX);
                (left, right, 1)
            }
            (Relation::Less, true) => (left, right, 1),
            (Relation::Less, false) => (right, left, 0),
            (Relation::LessOrEqual, true) => (left, right, 0),
            (Relation::LessOrEqual, false) => (right, left, 1),
            _ => return,
        };
        self.narrow(low, i64::MIN, self.range_of(high).most - gap);
        self.narrow(high, self.range_of(low).least + gap, i64::MAX);
    }

    fn visit_block(&mut self, index: usize) {
        let (graph, block) = (self.graph, &self.graph.blocks[index]);
        self.narrowed.enter();
        if let Some((test, truth)) = self.tree.condition(graph, index) {
            self.learn(test, truth);
        }
        for &id in &block.body {
            self.ranges[id.index()] = self.visit(id).map(|range| Range::of_rep(graph[id].rep).within(range));
        }
        let End::Jump(target, values) = &block.end else { return };
        for (&parameter, &value) in graph.blocks[target.index()].parameters.iter().zip(values) {
            if graph[value].rep == Rep::Tagged && !graph[value].known.may_be(types::FIXNUM) {
                continue;
            }
            let (incoming, whole) = (self.range_of(value), Range::of_rep(graph[parameter].rep));
            let before = self.ranges[parameter.index()];
            let after = match before {
                // The head has taken it for any Integer.
                None if target.index() <= index => whole,
                None => incoming,
                Some(before) if self.tree.is_loop_head(target.index()) => whole.within(before.widened_for(incoming)),
                Some(before) => before.union(incoming),
            };
            self.must_repeat |= target.index() <= index && before.is_some_and(|before| before != after);
            self.ranges[parameter.index()] = Some(after);
        }
    }

    /// Notes how a node can be made cheaper, and gives the range of its result.
    fn visit(&mut self, id: Id) -> Option<Range> {
        let node = &self.graph[id];
        let input = |index: usize| self.range_of(node.arguments[index]);
        let (range, change) = match node.op {
            Op::Guard => {
                let test = node.arguments[0];
                let change = self.truth_of(test).map(Change::DecideInput);
                self.learn(test, true);
                (None, change)
            }
            // A loop's own condition is often the signed form of this test.
            Op::CompareIntegers(Relation::Below)
                if self.truth_of(id).is_none() && input(0).least >= 0 && input(1).least >= 0 =>
            {
                (None, Some(Change::Become(Op::CompareIntegers(Relation::Less))))
            }
            Op::CompareIntegers(_) | Op::Overflows(_) => (None, self.truth_of(id).map(Change::Decide)),
            Op::Integer(operation) => {
                let (range, fits) = input(0).combine(operation, input(1));
                (Some(range), (fits && node.exit.is_some()).then_some(Change::DropCheck))
            }
            Op::Abs if input(0).least >= 0 => (Some(input(0)), Some(Change::Replace(node.arguments[0]))),
            Op::Abs => (Some(Range::new(0, input(0).most.max(-input(0).least))), None),
            Op::Tag => (Some(input(0)), None),
            Op::Select => (Some(input(1).union(input(2))), None),
            Op::Remainder => (Some(Range::new(0, input(1).most.max(1) - 1)), None),
            Op::Binary(operation) if node.rep == Rep::Word => self.visit_binary(id, operation),
            Op::Get(Field::ArrayLength) => (Some(Range::new(0, u32::MAX.into())), None),
            Op::Get(Field::StringLength) => (Some(Range::new(0, 1 << 48)), None),
            Op::Get(Field::Byte) => (Some(Range::new(0, u8::MAX.into())), None),
            _ => (None, None),
        };
        self.changes.extend(change.map(|change| (id, change)));
        range
    }

    fn visit_binary(&self, id: Id, operation: Arithmetic) -> (Option<Range>, Option<Change>) {
        let arguments = &self.graph[id].arguments;
        let (x, y) = (self.range_of(arguments[0]), self.range_of(arguments[1]));
        match operation {
            Arithmetic::And | Arithmetic::Or | Arithmetic::Xor => (x.bitwise(operation == Arithmetic::And, y), None),
            Arithmetic::Add => (
                x.least
                    .checked_add(y.least)
                    .zip(x.most.checked_add(y.most))
                    .map(|(least, most)| Range::new(least, most)),
                None,
            ),
            Arithmetic::ShiftRight if y.least >= 1 && y.most < 64 => {
                (Some(Range::new(0, (u64::MAX >> y.least) as i64)), None)
            }
            Arithmetic::UnsignedRemainder if y.least >= 1 => (Some(Range::new(0, y.most - 1)), None),
            Arithmetic::Min if x.most <= y.least => (Some(x), Some(Change::Replace(arguments[0]))),
            Arithmetic::Min => (Some(Range::new(x.least.min(y.least), x.most.min(y.most))), None),
            Arithmetic::FloorDivide | Arithmetic::Divide => {
                let divisor = y.least.max(1);
                let is_natural = x.least >= 0 && operation == Arithmetic::FloorDivide;
                let range = Range::new(x.least.min(0).div_euclid(divisor), x.most.max(0) / divisor);
                (Some(range), is_natural.then_some(Change::Become(Op::Binary(Arithmetic::Divide))))
            }
            _ => (None, None),
        }
    }

    fn truth_of(&self, test: Id) -> Option<bool> {
        match (self.graph[test].op, &self.graph[test].arguments[..]) {
            (Op::Not, &[inner]) => self.truth_of(inner).map(|truth| !truth),
            (Op::CompareIntegers(relation), &[x, y]) => self.range_of(x).decides(relation, self.range_of(y)),
            (Op::Overflows(operation), &[x, y]) => {
                self.range_of(x).combine(operation, self.range_of(y)).1.then_some(false)
            }
            _ => None,
        }
    }
}
