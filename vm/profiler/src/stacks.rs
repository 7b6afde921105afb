//! Stacks as text, which outlives the code: a tree of frames, in which a stack is one node.

use indexmap::IndexSet;
use lazuli_cfuncs::loading::library;
use lazuli_interp::backtrace::Location;
use lazuli_interp::bytecode::BodyKind;
use lazuli_interp::{Code, Cx, Survivors, Trace, Tracer, Value};
use lazuli_jit::Step;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::capture::Entry;

/// What ran a frame, or what the VM did in its place.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Tier {
    Interpreter,
    Quick,
    Optimized,
    Builtin,
    Collector,
    Compiler,
    Waiting,
    Other,
}

impl Tier {
    pub const ALL: [Tier; 8] = [
        Tier::Interpreter,
        Tier::Quick,
        Tier::Optimized,
        Tier::Builtin,
        Tier::Collector,
        Tier::Compiler,
        Tier::Waiting,
        Tier::Other,
    ];

    pub fn name(self) -> &'static str {
        ["interpreter", "quick", "optimized", "builtin", "collector", "compiler", "waiting", "other"][self as usize]
    }
}

/// A weight for each tier.
pub type ByTier = [u64; Tier::ALL.len()];

pub fn heaviest_tier(weights: &ByTier) -> Tier {
    Tier::ALL.into_iter().max_by_key(|&tier| weights[tier as usize]).unwrap_or(Tier::Other)
}

/// A method, a block, a file's top level, or a note such as `(waiting)`.
#[derive(Clone, PartialEq, Eq, Hash, Default)]
pub struct Function {
    pub name: String,
    /// Empty for the core library.
    pub path: String,
    /// Where its source can be read. Code that a script only says is from a file has none.
    pub real_path: Option<String>,
    pub line: i32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Frame {
    pub function: u32,
    pub line: i32,
    pub tier: Tier,
    pub is_inlined: bool,
}

/// A frame, called from the stack `parent`, which has a lower number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Node {
    pub parent: Option<NodeId>,
    pub frame: Frame,
}

pub type NodeId = u32;

#[derive(Clone, Default)]
pub struct Stacks {
    pub functions: IndexSet<Function, FxBuildHasher>,
    pub nodes: IndexSet<Node, FxBuildHasher>,
    /// For each path that has been seen, whether it is of the user's copy of the standard library.
    is_standard: FxHashMap<String, bool>,
}

impl Stacks {
    /// Whether code at this path is the program's or a gem's, and not part of Ruby.
    pub fn is_own_path(&self, path: &str) -> bool {
        !path.is_empty() && !path.starts_with("<internal:") && self.is_standard.get(path) != Some(&true)
    }

    pub fn node(&self, id: NodeId) -> Node {
        self.nodes[id as usize]
    }

    pub fn function(&self, frame: Frame) -> &Function {
        &self.functions[frame.function as usize]
    }

    /// Newest first.
    pub fn frames(&self, id: NodeId) -> impl Iterator<Item = Frame> {
        std::iter::successors(Some(self.node(id)), |node| Some(self.node(node.parent?))).map(|node| node.frame)
    }

    fn frame(&mut self, function: Function, line: i32, tier: Tier, is_inlined: bool) -> Frame {
        Frame { function: self.functions.insert_full(function).0 as u32, line, tier, is_inlined }
    }

    fn push(&mut self, parent: Option<NodeId>, frame: Frame) -> NodeId {
        self.nodes.insert_full(Node { parent, frame }).0 as NodeId
    }

    fn note(&mut self, text: &str, tier: Tier) -> Frame {
        self.frame(Function { name: text.into(), ..Function::default() }, 0, tier, false)
    }

    /// A stack's root is its thread, so threads of one name are shown as one.
    pub fn root(&mut self, thread: &str) -> NodeId {
        let frame = self.note(thread, Tier::Other);
        self.push(None, frame)
    }

    /// The same stack, with what the VM did there in place of running it.
    pub fn with_note(&mut self, stack: NodeId, tier: Tier) -> NodeId {
        let frame = self.note(&format!("({})", tier.name()), tier);
        self.push(Some(stack), frame)
    }

    /// As in a backtrace, the core library shows its methods, but not its blocks and primitives.
    fn ruby_frame(&mut self, cx: &Cx, code: Code, line: i32, tier: Tier, is_inlined: bool) -> Option<Frame> {
        let (body, name) = (&code.body, Location::at(code, 0).label(cx));
        if !body.is_hidden() {
            let name = code.defined_as().map(|method| format!("{} ({name})", cx.text(method))).unwrap_or(name);
            let (path, real_path) = (body.source.path.clone(), body.source.real_path.clone());
            self.is_standard.entry(path.clone()).or_insert_with(|| library::is_standard(cx, path.as_ref()));
            return Some(self.frame(Function { name, path, real_path, line: body.line }, line, tier, is_inlined));
        }
        let is_shown = body.kind == BodyKind::Method && !code.is_primitive();
        is_shown.then(|| self.frame(Function { name, ..Function::default() }, 0, tier, is_inlined))
    }

    /// Outermost first.
    fn frames_of(&mut self, cx: &Cx, entry: Entry) -> Box<[Frame]> {
        let (steps, tier) = match entry {
            Entry::Interpreted(code, pc) => (vec![Step::Ruby { code, line: code.body.line_at(pc) }], Tier::Interpreter),
            Entry::Compiled(function, spot) => {
                (function.steps(spot), if function.is_quick() { Tier::Quick } else { Tier::Optimized })
            }
            Entry::Builtin(method) => (vec![Step::Builtin(method)], Tier::Builtin),
            Entry::Omitted => return [self.note("(older frames)", Tier::Other)].into(),
        };
        let frames = steps.into_iter().enumerate().filter_map(|(depth, step)| match step {
            Step::Ruby { code, line } => self.ruby_frame(cx, code, line, tier, depth > 0),
            Step::Builtin(method) => Some(self.note(&Location::of(method).label(cx), Tier::Builtin)),
        });
        frames.collect()
    }
}

/// Turns captured entries into stacks.
#[derive(Default)]
pub struct Resolver {
    pub stacks: Stacks,
    /// It does not keep its cells alive.
    known: FxHashMap<Entry, Box<[Frame]>>,
    /// The cells of the latest entries are kept through one collection, so that only a full one has to look at `known`.
    young: Vec<Value>,
    /// The stack that was resolved last, outermost first, and its root. The next one mostly starts as it does.
    latest: Vec<(Entry, NodeId)>,
    latest_root: NodeId,
}

// SAFETY: `forget_dead` removes the cells that it does not report.
unsafe impl Trace for Resolver {
    fn trace(&self, tracer: &mut Tracer) {
        self.young.trace(tracer);
    }
}

impl Resolver {
    /// The entries are newest first, and no collection has come since they were captured.
    pub fn resolve(&mut self, cx: &Cx, root: NodeId, entries: &[Entry]) -> NodeId {
        if std::mem::replace(&mut self.latest_root, root) != root {
            self.latest.clear();
        }
        let shared = entries.iter().rev().zip(&self.latest).take_while(|(entry, (old, _))| *entry == old).count();
        self.latest.truncate(shared);
        let mut stack = self.latest.last().map_or(root, |&(_, node)| node);
        for &entry in entries.iter().rev().skip(shared) {
            let frames = self.known.entry(entry).or_insert_with(|| {
                self.young.push(entry.cell());
                self.stacks.frames_of(cx, entry)
            });
            for &frame in frames.iter() {
                stack = self.stacks.push(Some(stack), frame);
            }
            self.latest.push((entry, stack));
        }
        stack
    }

    pub fn forget_dead(&mut self, survivors: &Survivors) {
        self.young.clear();
        if survivors.is_full() {
            self.latest.clear();
            self.known.retain(|entry, _| entry.cell().survives(survivors));
        }
    }
}
