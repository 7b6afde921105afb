//! What a user can choose about the JIT.

use lazuli_interp::abi::{Code, Cx, Location};

#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub enum Mode {
    /// Compiles what is hot.
    #[default]
    Tiered,
    /// Compiles everything after its first few runs, and waits for the compiler.
    Eager,
    /// Compiles every body before its first run.
    All,
}

/// A part of the compiler that can be turned off.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Pass {
    Inline,
    Escape,
    Intrinsics,
    Loads,
    Ranges,
    Hoist,
    Lend,
    Reuse,
    Types,
    Numbering,
}

/// Each pass with its name, and the least level that has it.
const PASSES: [(Pass, &str, u8); 10] = [
    (Pass::Inline, "inline", 1),
    (Pass::Escape, "escape", 2),
    (Pass::Intrinsics, "intrinsics", 0),
    (Pass::Loads, "loads", 1),
    (Pass::Ranges, "ranges", 1),
    (Pass::Hoist, "hoist", 2),
    (Pass::Lend, "lend", 3),
    (Pass::Reuse, "reuse", 0),
    (Pass::Types, "types", 0),
    (Pass::Numbering, "numbering", 0),
];

impl Pass {
    pub(crate) fn name(self) -> &'static str {
        PASSES[self as usize].1
    }
}

/// The passes of one compilation.
#[derive(Clone, Copy)]
pub(crate) struct Passes([bool; PASSES.len()]);

impl Passes {
    pub fn has(self, pass: Pass) -> bool {
        self.0[pass as usize]
    }
}

impl std::str::FromStr for Pass {
    type Err = String;

    fn from_str(name: &str) -> Result<Pass, String> {
        let found = PASSES.iter().find(|(_, own, _)| *own == name).map(|&(pass, ..)| pass);
        found.ok_or_else(|| format!("there is no pass '{name}'; choose from {}", PASSES.map(|it| it.1).join(", ")))
    }
}

/// What is printed to standard error for each compilation.
#[derive(Clone, Default, Debug)]
pub struct Dump {
    pub bytecode: bool,
    pub ir: bool,
    pub clif: bool,
    /// Only for the methods with this name, bare or with their class, and the blocks in them.
    pub method: Option<String>,
}

impl Dump {
    pub(crate) fn is_on(&self) -> bool {
        self.bytecode || self.ir || self.clif
    }
}

#[derive(Clone, Debug)]
pub struct Config {
    pub mode: Mode,
    /// Up to `Config::MAX_OPT_LEVEL`.
    pub opt_level: u8,
    /// The least number of compiler threads that the process may have. With 0, the program waits for each compilation.
    pub threads: usize,
    /// The calls after which a body is compiled. A loop takes four times as many rounds.
    pub call_threshold: u32,
    /// The calls that quick code makes before it may be promoted. With 0 there is no quick tier.
    pub promotion_threshold: u32,
    /// The most bytes of machine code.
    pub mem_size: usize,
    pub disabled: Vec<Pass>,
    /// The names of methods that stay interpreted, with their blocks.
    pub excluded: Vec<String>,
    /// Whether compiled code counts what it does.
    pub counts: bool,
    /// Whether what only the text of `--jit-stats` needs is gathered too.
    pub reports: bool,
    /// Makes every Nth guard that runs fail.
    pub exit_every: Option<u32>,
    /// Whether the IR is checked before it is compiled.
    pub verifies: bool,
    pub writes_perf_map: bool,
    pub dump: Dump,
}

impl Default for Config {
    fn default() -> Config {
        Config {
            mode: Mode::Tiered,
            opt_level: Config::MAX_OPT_LEVEL,
            threads: 1,
            call_threshold: 150,
            promotion_threshold: 20_000,
            mem_size: 128 << 20,
            disabled: Vec::new(),
            excluded: Vec::new(),
            counts: false,
            reports: false,
            exit_every: None,
            verifies: cfg!(debug_assertions),
            writes_perf_map: false,
            dump: Dump::default(),
        }
    }
}

impl Config {
    pub const MAX_OPT_LEVEL: u8 = 3;
    pub const MAX_THREADS: usize = 64;
    /// Beyond this, a relative jump could not span the code.
    pub const MAX_MEM_SIZE: usize = 2048 << 20;

    pub(crate) fn has(&self, pass: Pass) -> bool {
        self.opt_level >= PASSES[pass as usize].2 && !self.disabled.contains(&pass)
    }

    /// The quick tier is the same pipeline, without what costs the most and pays only in hot code.
    pub(crate) fn passes(&self, is_quick: bool) -> Passes {
        Passes(PASSES.map(|(pass, ..)| self.has(pass) && !(is_quick && matches!(pass, Pass::Hoist | Pass::Lend))))
    }

    pub(crate) fn has_quick_tier(&self) -> bool {
        self.mode == Mode::Tiered && self.promotion_threshold > 0 && self.has(Pass::Inline)
    }

    pub(crate) fn waits_for_compiler(&self) -> bool {
        self.mode != Mode::Tiered || self.threads == 0
    }

    pub(crate) fn excludes(&self, cx: &Cx, code: Code) -> bool {
        self.excluded.iter().any(|name| is_in_method(cx, code, name))
    }
}

/// Whether it is the method with this name, bare or with its class, or a block in that.
pub(crate) fn is_in_method(cx: &Cx, code: Code, name: &str) -> bool {
    let home = Location::at(code.home(), 0);
    name == home.base_label(cx) || name == home.label(cx)
}
