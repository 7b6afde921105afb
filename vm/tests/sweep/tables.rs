//! The text files that say what is passed to what.

use std::collections::HashMap;
use std::sync::LazyLock;

use lazuli::Grant;

/// A Ruby expression.
pub type Source = &'static str;
type Sections = HashMap<&'static str, Vec<Source>>;

/// A file beside this one. Reading it here lets it change without a new build.
pub fn read(name: &str) -> &'static str {
    let path = format!("{}/tests/sweep/{name}", env!("CARGO_MANIFEST_DIR"));
    std::fs::read_to_string(path).expect("the file is readable").leak()
}

fn lines(text: &'static str) -> impl Iterator<Item = &'static str> {
    text.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}

fn sections(text: &'static str) -> Sections {
    let (mut all, mut current) = (Sections::new(), "");
    for line in lines(text) {
        let name = line.strip_prefix('[').and_then(|it| it.strip_suffix(']'));
        match name.filter(|it| !["", "nil"].contains(it) && it.chars().all(|it| it.is_ascii_lowercase() || it == '_')) {
            Some(name) => current = name,
            None => all.entry(current).or_default().push(line),
        }
    }
    all
}

pub const KINDS: [&str; 8] = ["numbers", "strings", "symbols", "arrays", "tables", "ranges", "patterns", "objects"];

pub static POOLS: LazyLock<Sections> = LazyLock::new(|| {
    let mut pools = sections(read("values.txt"));
    let mut any = pools["plain"].clone();
    any.extend(KINDS.iter().flat_map(|kind| &pools[kind]).filter(|it| !pools["plain"].contains(it)));
    pools.insert("any", any);
    pools
});

pub fn large_of_kind(kind: &str) -> &'static [Source] {
    POOLS.get(&*format!("large_{kind}")).map_or(&[], |it| it)
}

pub fn large() -> impl Iterator<Item = Source> {
    KINDS.into_iter().flat_map(large_of_kind).copied()
}

/// By the name of the [`Access`] that they need.
pub static RECEIVERS: LazyLock<Sections> = LazyLock::new(|| sections(read("receivers.txt")));

/// What a VM may reach.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Access {
    pub name: &'static str,
    pub grants: &'static [Grant],
}

impl Access {
    pub const NONE: Access = Access { name: "none", grants: &[] };
    pub const ALL: [Access; 5] = [
        Access::NONE,
        Access { name: "files", grants: &[Grant::Files] },
        Access { name: "processes", grants: &[Grant::Processes, Grant::Files] },
        Access { name: "network", grants: &[Grant::Network, Grant::Files] },
        Access { name: "signals", grants: &[Grant::Signals] },
    ];

    pub fn receivers(self) -> &'static [Source] {
        RECEIVERS.get(self.name).map_or(&[], |it| it)
    }

    pub fn includes(self, other: Access) -> bool {
        other.grants.iter().all(|it| self.grants.contains(it))
    }
}

/// The place of one argument.
#[derive(Clone, Copy)]
pub struct Slot {
    pub pool: &'static str,
    pub is_keywords: bool,
}

pub type Shape = Vec<Slot>;

/// A line of `outward.txt`.
pub struct Rule {
    owners: Vec<&'static str>,
    names: Vec<&'static str>,
    pub access: Access,
    /// None if it takes any arguments.
    pub shapes: Option<Vec<Shape>>,
}

/// The shape with each number of its optional arguments.
fn expand(shape: &'static str) -> Vec<Shape> {
    let words: Vec<_> = shape.split(' ').filter(|&word| word != "-").collect();
    let optional = words.iter().filter(|it| it.ends_with('?')).count();
    let slot = |word: &&'static str| {
        let pool = word.trim_matches(['*', '?']);
        assert!(POOLS.contains_key(pool), "there is no pool `{pool}`");
        Slot { pool, is_keywords: word.starts_with("**") }
    };
    let with = |most| {
        let mut seen = 0;
        let is_kept = |word: &&&str| {
            seen += usize::from(word.ends_with('?'));
            !word.ends_with('?') || seen <= most
        };
        words.iter().filter(is_kept).map(slot).collect()
    };
    (0..=optional).map(with).collect()
}

static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    let parse = |line: &'static str| {
        let [owners, names, access, shapes] = line.split(" | ").collect::<Vec<_>>()[..] else {
            panic!("`{line}` does not have four columns")
        };
        Rule {
            owners: owners.split(' ').collect(),
            names: names.split(' ').collect(),
            access: Access::ALL.into_iter().find(|it| it.name == access).expect("the grant is known"),
            shapes: (shapes != "*").then(|| shapes.split(" ; ").flat_map(expand).collect()),
        }
    };
    lines(read("outward.txt")).map(parse).collect()
});

pub fn rule_for(owner: &str, name: &str) -> Option<&'static Rule> {
    RULES.iter().find(|it| it.owners.contains(&owner) && (it.names == ["*"] || it.names.contains(&name)))
}

#[test]
fn no_sample_names_a_path_outside_the_folder() {
    for source in POOLS.values().chain(RECEIVERS.values()).flatten() {
        let unquoted = source.replace("\\\\", "").replace("\\\"", "");
        for text in unquoted.split('"').skip(1).step_by(2) {
            assert!(!text.starts_with(['/', '~']) && !text.contains(".."), "{source}");
        }
    }
}
