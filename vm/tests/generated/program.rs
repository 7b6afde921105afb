//! A generated program as a tree, so that a failing one can be made smaller and stay well-formed.

use crate::grammar::{FIRST_METHOD, LATER_METHOD, LOCALS, RULES, Rule, START, THEMES};
use crate::random::Random;

const ROUNDS: usize = 70;
const MOST_NESTED_LOOPS: usize = 3;

#[derive(Clone)]
pub enum Tree {
    Text(String),
    /// A choice of the named rule.
    Choice(&'static str, Vec<Tree>),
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
    deepest: usize,
    /// Each program leaves out other choices, so that the rest meet each other more often.
    omissions: u64,
    theme: &'static [&'static str],
}

fn rule(name: &str) -> &'static Rule {
    RULES.iter().find(|rule| rule.name == name).unwrap_or_else(|| panic!("there is no rule {name}"))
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
    fn choose(&mut self, name: &str, scope: &Scope) -> Tree {
        let rule = rule(name);
        // A statement has already decided whether there is room for these.
        let is_deep = !matches!(name, "repetition" | "control") && scope.depth + self.random.below(3) > self.deepest;
        let choices = &rule.choices[..if is_deep { rule.leaves } else { rule.choices.len() }];
        let is_kept = |index: usize| Random(self.omissions ^ (index * 64 + choices.len()) as u64).below(3) > 0;
        let kept: Vec<_> = (0..choices.len()).filter(|&index| is_kept(index) && scope.allows(choices[index])).collect();
        let weight = |index: usize| if self.theme.iter().any(|word| choices[index].contains(word)) { 5 } else { 1 };
        let kept: Vec<_> = kept.into_iter().flat_map(|index| std::iter::repeat_n(index, weight(index))).collect();
        let template = choices[if kept.is_empty() { 0 } else { kept[self.random.below(kept.len())] }];
        let depth = match name {
            // However deep a statement is, its expressions have some room.
            "assignment" | "effect" | "surprise" => self.deepest - 3,
            "body" => scope.depth,
            _ => scope.depth + 1,
        };
        Tree::Choice(rule.name, self.expand(template, &Scope { depth, ..scope.clone() }))
    }

    fn expand(&mut self, template: &str, scope: &Scope) -> Vec<Tree> {
        self.templates += 1;
        let number = self.templates;
        let part = |(index, text): (usize, &str)| match text {
            _ if index % 2 == 0 => Tree::Text(text.into()),
            "#" => Tree::Text(number.to_string()),
            "index" if scope.counters.is_empty() => Tree::Text("(n % 3)".into()),
            "index" => Tree::Text(format!("i{}", scope.counters[self.random.below(scope.counters.len())])),
            "earlier" => Tree::Text(format!("m{}", scope.earlier_methods - 1)),
            "loop" | "block" | "proc" => {
                let counters = [&scope.counters[..], &[number]].concat();
                let is_in_proc = scope.is_in_proc || text == "proc";
                self.choose("body", &Scope { counters, may_break: true, is_in_proc, ..scope.clone() })
            }
            _ => self.choose(text, scope),
        };
        template.split('`').enumerate().map(part).collect()
    }
}

impl Tree {
    pub fn generate(seed: u64) -> Tree {
        let mut random = Random(seed);
        let (methods, deepest, omissions) = (1 + random.below(2), 4 + random.below(3), random.below(usize::MAX) as u64);
        let theme = THEMES[random.below(THEMES.len())];
        let mut generator = Generator { random, templates: 0, deepest, omissions, theme };
        let mut parts = vec![Tree::Text(format!("{}\nclass Driver\n", include_str!("prelude.rb")))];
        for index in 0..=methods {
            let (head, body) = match index {
                0 => ("m0(n, a, u, o)".into(), [LOCALS, FIRST_METHOD].concat()),
                _ if index < methods => (format!("m{index}(n, a, u, o)"), [LOCALS, LATER_METHOD].concat()),
                _ => ("start(n)".into(), START.to_string()),
            };
            let template = format!("def {head}\n{body}\nend\n\n");
            parts.extend(generator.expand(&template, &Scope { earlier_methods: index, ..Scope::default() }));
        }
        parts.push(Tree::Text(format!("end\n\nDriver.new.drive({ROUNDS})\n")));
        Tree::Choice("program", parts)
    }

    pub fn source(&self) -> String {
        match self {
            Tree::Text(text) => text.clone(),
            Tree::Choice(_, parts) => parts.iter().map(Tree::source).collect(),
        }
    }

    fn parts(&self) -> &[Tree] {
        if let Tree::Choice(_, parts) = self { parts } else { &[] }
    }

    /// The outermost choices of a rule inside this one.
    fn inner(&self, name: &str) -> Vec<Tree> {
        let search = |part: &Tree| match part {
            Tree::Choice(own, _) if *own == name => vec![part.clone()],
            _ => part.inner(name),
        };
        self.parts().iter().flat_map(search).collect()
    }

    fn at(&mut self, path: &[usize]) -> &mut Tree {
        match (self, path) {
            (Tree::Choice(_, parts), [first, rest @ ..]) => parts[*first].at(rest),
            (tree, _) => tree,
        }
    }

    /// Replaces choices by simpler ones, from the outside in, wherever the program `still_fails`.
    pub fn shrink(&mut self, still_fails: impl Fn(&str) -> bool) {
        let mut paths: Vec<_> = (0..self.parts().len()).map(|index| vec![index]).collect();
        while let Some(path) = paths.pop() {
            let old = self.at(&path).clone();
            let Tree::Choice(name, _) = old else { continue };
            let simplest = Some(rule(name).choices[0]).filter(|text| !text.contains('`') && *text != old.source());
            let has_shrunk =
                simplest.map(|text| Tree::Text(text.into())).into_iter().chain(old.inner(name)).any(|new| {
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
