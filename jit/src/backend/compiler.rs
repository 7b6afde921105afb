//! What a compiler thread does with one graph.

use cranelift_codegen::Context;
use cranelift_codegen::isa::{OwnedTargetIsa, TargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::FunctionBuilderContext;

use super::arena::Arena;
use super::lower;
use crate::ir::Graph;
use crate::passes::{self, Slots};

/// Code checks the stack only once it has its frame.
const MAX_FRAME_BYTES: u32 = lazuli_interp::Stack::RESERVE as u32 / 2;

#[derive(Clone, Copy)]
pub struct Settings {
    pub reuses_context: bool,
    pub verifies: bool,
    pub makes_listing: bool,
}

pub struct Compiled {
    pub bytes: Vec<u8>,
    pub slots: Slots,
    /// Cranelift's IR as text.
    pub listing: Option<String>,
}

/// What all compilations for this processor share.
pub struct Machine {
    target: OwnedTargetIsa,
    /// The address of the function that calls another while keeping every register.
    trampoline: usize,
}

fn target() -> Option<OwnedTargetIsa> {
    let mut flags = settings::builder();
    // Cranelift's optimizer finds nothing that the builder has left, and takes a third of the time.
    // Probes keep a large frame from stepping over a fiber's guard page.
    let chosen = [
        ("opt_level", "none"),
        ("enable_verifier", "false"),
        ("unwind_info", "false"),
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
    ];
    chosen.into_iter().try_for_each(|(name, value)| flags.set(name, value)).ok()?;
    cranelift_native::builder().ok()?.finish(settings::Flags::new(flags)).ok()
}

impl Machine {
    pub fn new() -> Option<Machine> {
        let (target, mut compiler) = (target()?, Compiler::default());
        lower::trampoline(&*target, &mut compiler.context.func, &mut compiler.builder);
        let region = Arena::install(&Arena::new(1 << 16)?, &compiler.emit(&*target)?)?;
        let trampoline = region.address();
        // Code may call it for as long as the process lives.
        std::mem::forget(region);
        Some(Machine { target, trampoline })
    }
}

pub struct Compiler {
    context: Context,
    builder: FunctionBuilderContext,
}

impl Default for Compiler {
    fn default() -> Compiler {
        Compiler { context: Context::new(), builder: FunctionBuilderContext::new() }
    }
}

impl Compiler {
    pub fn compile(&mut self, machine: &Machine, mut graph: Graph, settings: Settings) -> Option<Compiled> {
        let target = &*machine.target;
        graph.addresses.trampoline = machine.trampoline;
        let compile = || {
            let slots = passes::finish(&mut graph, settings.verifies);
            self.context.clear();
            lower::function(&graph, &slots, target, &mut self.context.func, &mut self.builder);
            if settings.verifies && cfg!(debug_assertions) {
                self.context.verify(target).unwrap_or_else(|faults| panic!("{faults}\n{}", self.context.func));
            }
            let listing = settings.makes_listing.then(|| self.context.func.to_string());
            Some(Compiled { bytes: self.emit(target)?, slots, listing })
        };
        let compiled = crate::contain_faults(settings.verifies, compile).flatten();
        if compiled.is_none() || !settings.reuses_context {
            *self = Compiler::default();
        }
        compiled
    }

    fn emit(&mut self, target: &dyn TargetIsa) -> Option<Vec<u8>> {
        let code = self.context.compile(target, &mut Default::default()).ok()?;
        let is_small = code.buffer.frame_layout().is_none_or(|frame| frame.frame_to_fp_offset <= MAX_FRAME_BYTES);
        // An instruction that this processor lacks becomes a call into a library, which is not linked.
        (is_small && code.buffer.relocs().is_empty()).then(|| code.code_buffer().to_vec())
    }
}
