//! The shapes of generated programs, as templates in which `` `name` `` stands for one of that rule's choices.
//!
//! Every method has the round `n`, and those of `LOCALS` that it uses. Programs end because each loop has a counter of
//! its own, a method calls only earlier ones, no Proc calls `f`, and whatever is stored has a bounded size.
//!
//! These names are special:
//! - `#` is a number of the template's own, for fresh variables, and `index` is a counter of an enclosing loop.
//! - `loop`, `block` and `proc` are a `body` with that around it, which decides the jumps that it may have.
//! - `again` repeats the first choice that the template made.
//! - `earlier` is an earlier method, and `locals` lists those that the present one uses.
//!
//! Several files may add choices to one rule.

/// The first choice is the simplest, and holds no rule that leads back to this one.
pub struct Rule {
    pub name: &'static str,
    /// The choices that are taken where the program is too deep or too long already.
    pub leaves: &'static [&'static str],
    pub others: &'static [&'static str],
}

macro_rules! rules {
    ($($name:ident: $($leaf:literal),* $(; $($other:literal),+)?.)*) => {
        pub const RULES: &[super::Rule] =
            &[$(super::Rule { name: stringify!($name), leaves: &[$($leaf),*], others: &[$($($other),+)?] }),*];
    };
}

mod basics;
mod calls;
mod collections;
mod concurrency;
mod control;
mod numbers;
mod objects;
mod text;

/// Each program takes its choices from the first two, and from a few of the others.
pub const TOPICS: &[&[Rule]] = &[
    basics::RULES,
    control::RULES,
    numbers::RULES,
    calls::RULES,
    objects::RULES,
    collections::RULES,
    text::RULES,
    concurrency::RULES,
];

/// Each variable with its first value, which needs only earlier ones. `a`, `u` and `o` are parameters.
pub const LOCALS: &[(&str, &str)] = &[
    ("a", "a"),
    ("u", "u"),
    ("o", "`second_box`"),
    ("b", "`small`"),
    ("c", "n"),
    ("x", "1.5"),
    ("y", "n * 0.25"),
    ("v", "nil"),
    ("q", "`fresh_box`"),
    ("r", "[a, 2, n]"),
    ("t", "`fresh_list`"),
    ("h", "`fresh_hash`"),
    ("s", "`fresh_text`"),
    ("f", "`first_proc`"),
];

/// A method's start, which `LOCALS` follow, and its rest.
pub const FIRST_METHODS: &[(&str, &str)] = &[
    (DEF, "`statement`\n`statement`\n`result`\nend"),
    (DEF, "`repetition`\n`result`\nend"),
    (DEF, "`statement`\n`repetition`\n`result`\nend"),
    (DEF, "`repetition`\n`body`\n`result`\nend"),
    (DEF, "`statement`\n`control`\n`result`\nend"),
    (DEF, "`assignment`\n`effect`\n(`surprise`) if `late`\n`assignment`\n`result`\nend"),
    (DEF, "`hazard`\n`statement`\n`result`\nend"),
    (DEF, "`assignment`\n`hazard`\n`hazard`\n`result`\nend"),
    // The variables of the first call stay, in a frame on the heap.
    (DEF, "(@step ||= lambda do |n|\n`statement`\n`repetition`\n`result`\nend).(n)\nend"),
];
pub const LATER_METHODS: &[(&str, &str)] = &[
    (DEF, "`statement`\n2.times { |i`#`| `delegation` }\n`result`\nend"),
    (DEF, "`delegation`\n`statement`\n`result`\nend"),
];
const DEF: &str = "def `this`(n, a, u, o)\n";

pub const START: &str = "def start(n) = `earlier`(n, `argument`, `oddity`, `first_box`) { |k| k + n }";

/// A program favours the templates that contain one of its theme's words.
pub const THEMES: &[&[&str]] = &[
    &[],
    &["box_variable", "Box.new", "o, q", ".link", ".equal?", "`assignment`", "if `test`\n"],
    &["list_variable", "[`kept`", "r, t", "`list`[", ".equal?", "`assignment`", "if `test`\n"],
    &["`float", "`number`", "`assignment`"],
    &["`jump`", "`control`", "ensure", "int_variable"],
    &["any_variable", "[`any`", ".item", "Box.new", "`assignment`", "if `test`\n"],
    &["`surprise`", "`call`", "f.", "`proc`"],
    &["`hazard`", "`repetition`", "`late`"],
    &["`loop`", "int_variable", "`edge`", "`assignment`"],
    &["`closure`", "g`#`", "`call`", "`control`", "adder"],
    &["measure", "advance", "record(", "`call`", "Box.new", "`table`", "plus"],
    &["`text`", "`pattern`", "s.", "s <<", "$~", "$1"],
    &["`search`", "`hazard`", "`effect`"],
    &["`int`", "`divisor`", "`distance`", "`ranged`"],
];
