//! A generated program as a tree, so that a failing one can be made smaller and stay well-formed.

use std::collections::HashSet;

use crate::grammar::{FIRST_METHODS, LATER_METHODS, LOCALS, START, THEMES, TOPICS};
use crate::prelude::{self, words};
use crate::random::Random;

const ROUNDS: usize = 48;
const MOST_NESTED_LOOPS: usize = 3;
/// How many templates a method takes before it only finishes them. A small program finds as much for its time.
const SIZES: [usize; 16] = [6, 6, 8, 8, 8, 8, 12, 12, 12, 12, 16, 16, 16, 24, 40, 100];
/// Stands for the list of a method's variables until it is known.
const USED_LOCALS: &str = "\0";

#[derive(Clone)]
pub enum Tree {
    Text(String),
    /// A choice of the named rule.
    Choice(&'static str, Vec<Tree>),
    /// Its start, a first value for each of `LOCALS`, and its rest.
    Method(Vec<Tree>),
}

/// What the surrounding code allows.
#[derive(Clone, Default)]
struct Scope {
    depth: usize,
    counters: Vec<usize>,
    may_break: bool,
    is_in_proc: bool,
    earlier_methods: usize,
}

struct Generator {
    random: Random,
    templates: usize,
    /// The count of templates from which only leaves are chosen.
    last_template: usize,
    deepest: usize,
    /// Each program leaves out other topics and choices, so that the rest meet each other more often.
    topics: Vec<bool>,
    omissions: u64,
    theme: &'static [&'static str],
}

/// A rule's choices, each with its topic and whether it is a leaf.
fn choices(name: &str) -> Vec<(usize, bool, &'static str)> {
    let mut all = Vec::new();
    for (topic, rules) in TOPICS.iter().enumerate() {
        for rule in rules.iter().filter(|rule| rule.name == name) {
            all.extend(rule.leaves.iter().map(|&text| (topic, true, text)));
            all.extend(rule.others.iter().map(|&text| (topic, false, text)));
        }
    }
    assert!(!all.is_empty(), "there is no rule {name}");
    all
}

impl Scope {
    fn allows(&self, template: &str) -> bool {
        let has = |texts: &[&str]| texts.iter().any(|text| template.contains(text));
        let is_loop_jump = template.starts_with("break") || template.starts_with("next");
        !(is_loop_jump && !self.may_break
            || self.is_in_proc && has(&["f.call", "f.(", "`jump`"])
            || has(&["`loop`", "`block`"]) && self.counters.len() >= MOST_NESTED_LOOPS)
    }
}

impl Generator {
    fn choose(&mut self, name: &'static str, scope: &Scope) -> Tree {
        let all = choices(name);
        // A statement has already decided whether there is room for these.
        let is_deep = !matches!(name, "repetition" | "control")
            && (self.templates > self.last_template || scope.depth + self.random.below(3) > self.deepest);
        let mut kept = Vec::new();
        for (index, &(topic, is_leaf, text)) in all.iter().enumerate() {
            let is_omitted = Random(self.omissions ^ (index * 256 + all.len()) as u64).below(3) == 0;
            if (self.topics[topic] || topic == all[0].0) && (is_leaf || !is_deep) && !is_omitted && scope.allows(text) {
                let is_favoured = self.theme.iter().any(|word| text.contains(word));
                kept.extend(std::iter::repeat_n(text, if is_favoured { 4 } else { 1 }));
            }
        }
        let template = if kept.is_empty() { all[0].2 } else { self.random.pick(&kept) };
        let depth = match name {
            // However deep a statement is, its expressions have some room.
            "assignment" | "effect" | "surprise" | "hazard" => {
                self.last_template = self.last_template.max(self.templates + 2);
                self.deepest - 4
            }
            "body" => scope.depth,
            _ => scope.depth + 1,
        };
        Tree::Choice(name, self.expand(template, &Scope { depth, ..scope.clone() }))
    }

    fn expand(&mut self, template: &'static str, scope: &Scope) -> Vec<Tree> {
        self.templates += 1;
        let number = self.templates;
        let mut parts: Vec<Tree> = Vec::new();
        for (index, text) in template.split('`').enumerate() {
            parts.push(match text {
                _ if index % 2 == 0 => Tree::Text(text.into()),
                "#" => Tree::Text(number.to_string()),
                "again" => parts[1].clone(),
                "index" if scope.counters.is_empty() => Tree::Text("(n % 3)".into()),
                "index" => Tree::Text(format!("i{}", self.random.pick(&scope.counters))),
                "this" => Tree::Text(format!("method{}", scope.earlier_methods)),
                "earlier" => Tree::Text(format!("method{}", scope.earlier_methods - 1)),
                "locals" => Tree::Text(USED_LOCALS.into()),
                "loop" | "block" | "proc" => {
                    let counters = [&scope.counters[..], &[number]].concat();
                    let is_in_proc = scope.is_in_proc || text == "proc";
                    self.choose("body", &Scope { counters, may_break: true, is_in_proc, ..scope.clone() })
                }
                _ => self.choose(text, scope),
            });
        }
        parts
    }

    fn method(&mut self, index: usize, size: usize) -> Tree {
        let (start, rest) = self.random.pick(if index == 0 { FIRST_METHODS } else { LATER_METHODS });
        let scope = Scope { earlier_methods: index, ..Scope::default() };
        let mut parts = Vec::new();
        for template in [start].into_iter().chain(LOCALS.iter().map(|&(_, value)| value)).chain([rest]) {
            self.last_template = self.templates + size;
            parts.push(Tree::Choice("", self.expand(template, &scope)));
        }
        Tree::Method(parts)
    }
}

fn method_source(parts: &[Tree]) -> String {
    let texts: Vec<_> = parts.iter().map(Tree::text).collect();
    let [start, values @ .., rest] = &texts[..] else { unreachable!("a method has a start and a rest") };
    let (mut used, mut locals) = (words(rest).collect::<HashSet<_>>(), Vec::new());
    for (&(name, _), value) in LOCALS.iter().zip(values).rev() {
        if used.contains(name) {
            used.extend(words(value));
            locals.insert(0, (name, value));
        }
    }
    let names: Vec<_> = locals.iter().map(|&(name, _)| name).collect();
    let lines = locals.iter().filter(|(name, value)| name != value).map(|(name, value)| format!("{name} = {value}\n"));
    format!("{start}{}{}\n\n", lines.collect::<String>(), rest.replace(USED_LOCALS, &names.join(", ")))
}

impl Tree {
    pub fn generate(seed: u64) -> Tree {
        let mut random = Random(seed);
        let (methods, size) = (random.pick(&[1, 1, 1, 1, 2]), random.pick(&SIZES));
        let (deepest, omissions, theme) = (5 + random.below(3), random.below(usize::MAX) as u64, random.pick(THEMES));
        let mut topics: Vec<_> = (0..TOPICS.len()).map(|index| index < 2).collect();
        (0..random.pick(&[1, 1, 2, 2, 3])).for_each(|_| topics[random.pick(&[2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7])] = true);
        let mut generator = Generator { random, templates: 0, last_template: 0, deepest, topics, omissions, theme };
        let mut parts: Vec<_> = (0..methods).map(|index| generator.method(index, size)).collect();
        parts.extend(generator.expand(START, &Scope { earlier_methods: methods, ..Scope::default() }));
        Tree::Choice("", parts)
    }

    /// It leaves what it has to say in `$output`.
    pub fn source(&self) -> String {
        let own = format!("class Driver\n{}\nend\n\nDriver.new.drive({ROUNDS})\n", self.text());
        prelude::needed_by(&own) + &own
    }

    fn text(&self) -> String {
        match self {
            Tree::Text(text) => text.clone(),
            Tree::Choice(_, parts) => parts.iter().map(Tree::text).collect(),
            Tree::Method(parts) => method_source(parts),
        }
    }

    fn parts(&self) -> &[Tree] {
        if let Tree::Choice(_, parts) | Tree::Method(parts) = self { parts } else { &[] }
    }

    /// The outermost choices of a rule inside this one.
    fn inner(&self, name: &str) -> Vec<Tree> {
        let search = |part: &Tree| match part {
            Tree::Choice(own, _) if *own == name => vec![part.clone()],
            _ => part.inner(name),
        };
        self.parts().iter().flat_map(search).collect()
    }

    /// What might stand in its place.
    fn simpler(&self) -> Vec<Tree> {
        let &Tree::Choice(name, _) = self else { return Vec::new() };
        if name.is_empty() {
            return Vec::new();
        }
        let simplest = Some(choices(name)[0].2).filter(|text| !text.contains('`') && *text != self.text());
        simplest.map(|text| Tree::Text(text.into())).into_iter().chain(self.inner(name)).collect()
    }

    fn at(&mut self, path: &[usize]) -> &mut Tree {
        match (self, path) {
            (Tree::Choice(_, parts) | Tree::Method(parts), [first, rest @ ..]) => parts[*first].at(rest),
            (tree, _) => tree,
        }
    }

    /// Replaces choices by simpler ones, from the outside in, wherever the program `still_fails`.
    pub fn shrink(&mut self, mut still_fails: impl FnMut(&str) -> bool) {
        let mut paths = vec![Vec::new()];
        while let Some(path) = paths.pop() {
            let old = self.at(&path).clone();
            let has_shrunk = old.simpler().into_iter().any(|new| {
                *self.at(&path) = new;
                still_fails(&self.source())
            });
            if has_shrunk {
                paths.push(path);
            } else {
                paths.extend((0..old.parts().len()).map(|index| [&path[..], &[index]].concat()));
                *self.at(&path) = old;
            }
        }
    }
}
