//! Type propagation: decides the tests that follow from what a value is, or from a test that dominates them.
//!
//! The frontend has done so for the values that it saw. This finds what value numbering and load elimination have shown since.

use super::replacements::Replacements;
use crate::hir::types::{self, Type};
use crate::hir::{Dominators, End, Graph, Id, Op, Rep, Scoped, Visit};

struct Pass<'a> {
    graph: &'a mut Graph,
    narrowed: Scoped<Id, Type>,
    replacements: Replacements,
    has_changed: bool,
}

pub fn run(graph: &mut Graph) -> bool {
    let tree = Dominators::of(graph);
    let mut pass =
        Pass { graph, narrowed: Scoped::default(), replacements: Replacements::default(), has_changed: false };
    for visit in tree.walk() {
        let Visit::Enter(block) = visit else {
            pass.narrowed.leave();
            continue;
        };
        pass.narrowed.enter();
        if let Some((test, truth)) = tree.condition(pass.graph, block) {
            pass.learn(test, truth);
        }
        for at in 0..pass.graph.blocks[block].body.len() {
            pass.visit(pass.graph.blocks[block].body[at]);
        }
        if let End::Branch(test, ..) = pass.graph.blocks[block].end {
            pass.graph.blocks[block].end.values_mut()[0] = pass.decided(pass.replacements.resolve(test));
        }
    }
    let has_changed = pass.has_changed;
    pass.replacements.apply(graph) || has_changed
}

impl Pass<'_> {
    fn type_of(&self, id: Id) -> Type {
        self.narrowed.get(id).unwrap_or(self.graph[id].known)
    }

    fn narrow(&mut self, id: Id, known: Type) {
        let narrower = self.type_of(id).intersection(known);
        if narrower.kinds != 0 && narrower != self.type_of(id) {
            self.narrowed.insert(id, narrower);
        }
    }

    fn learn(&mut self, test: Id, truth: bool) {
        self.narrow(test, Type::of_truth(truth));
        match (self.graph[test].op, &self.graph[test].arguments[..]) {
            (Op::Not, &[inner]) => self.learn(inner, !truth),
            (op, &[value]) => self.narrow(value, Type::shown_by(op, truth)),
            _ => {}
        }
    }

    fn truth_of(&self, test: Id) -> Option<bool> {
        let known = self.type_of(test).only_value().map(|value| value.is_truthy());
        known.or_else(|| match (self.graph[test].op, &self.graph[test].arguments[..]) {
            (Op::Not, &[inner]) => self.truth_of(inner).map(|truth| !truth),
            (op, &[value]) => self.type_of(value).decides(op),
            _ => None,
        })
    }

    /// The test, or the constant that it is here.
    fn decided(&mut self, test: Id) -> Id {
        let decided = self.truth_of(test).map_or(test, |truth| self.graph.boolean(truth));
        self.has_changed |= decided != test;
        decided
    }

    fn visit(&mut self, id: Id) {
        self.replacements.update(self.graph, id);
        match (self.graph[id].op, &self.graph[id].arguments[..]) {
            (Op::Guard | Op::Confirm, &[test]) => {
                self.graph[id].arguments[0] = self.decided(test);
                self.learn(test, true);
            }
            (Op::Select, &[test, yes, no]) => {
                if let Some(truth) = self.truth_of(test) {
                    self.replacements.add(id, if truth { yes } else { no });
                }
            }
            (Op::UnboxFloat, &[value]) => {
                if self.type_of(value).is(types::FLOAT) {
                    self.graph[id].exit = None;
                }
                self.narrow(value, Type::of_kinds(types::FLOAT));
            }
            (Op::Barrier, &[_, value]) if !self.type_of(value).may_be(types::CELL | types::FLOAT) => {
                let nothing = self.graph.boolean(true);
                self.replacements.add(id, nothing);
            }
            _ if self.graph[id].rep == Rep::Bool => {
                let decided = self.decided(id);
                if decided != id {
                    self.replacements.add(id, decided);
                }
            }
            _ => {}
        }
    }
}
