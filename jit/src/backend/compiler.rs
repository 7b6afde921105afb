//! What a compiler thread does with one graph.

use cranelift_codegen::Context;
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::FunctionBuilderContext;
use cranelift_module::{FuncId, ModuleReloc};

use super::arena::Arena;
use super::install::install;
use crate::frontend::{Built, Tables};
use crate::lower;
use crate::profile::Handle;
use crate::runtime::exit_table::ExitTable;
use crate::runtime::source_map::SourceMap;
use crate::runtime::unit::Unit;
use crate::{Config, Pass};

/// Code checks the stack only once it has its frame.
const MAX_FRAME_BYTES: u32 = lazuli_interp::abi::Stack::RESERVE as u32 / 2;

/// Scratch memory that has grown for a graph of more nodes is given back.
const MOST_REUSED_NODES: usize = 1000;

/// A function that has not been linked.
pub struct MachineCode {
    pub target: OwnedTargetIsa,
    pub bytes: Vec<u8>,
    /// An instruction that the processor lacks is a call into a library.
    pub relocations: Vec<ModuleReloc>,
}

impl MachineCode {
    pub(super) fn emit(context: &mut Context, target: &OwnedTargetIsa) -> Option<MachineCode> {
        context.compile(&**target, &mut Default::default()).ok()?;
        let buffer = &context.compiled_code()?.buffer;
        let relocate = |it| ModuleReloc::from_mach_reloc(it, &context.func, FuncId::from_u32(0));
        let is_small = buffer.frame_layout().is_none_or(|frame| frame.frame_to_fp_offset <= MAX_FRAME_BYTES);
        is_small.then(|| MachineCode {
            target: target.clone(),
            bytes: buffer.data().to_vec(),
            relocations: buffer.relocs().iter().map(relocate).collect(),
        })
    }
}

pub struct Compiled {
    pub unit: Handle<Unit>,
    pub code: MachineCode,
    pub exits: ExitTable,
    pub source_map: SourceMap,
    pub offsets: Box<[u32]>,
    /// The fuel that a call takes, or zero for code that is final.
    pub price: i64,
    pub tables: Tables,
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
        let region = install(&Arena::new(1 << 16)?, &MachineCode::emit(&mut compiler.context, &target)?, "trampoline")?;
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
    pub fn compile(&mut self, machine: &Machine, built: Built, config: &Config, is_listed: bool) -> Option<Compiled> {
        let (Built { unit, mut graph, tables, .. }, target) = (built, &*machine.target);
        graph.addresses.trampoline = machine.trampoline;
        let slots = lower::assign_slots(&graph);
        let (exits, exit_numbers) = ExitTable::of(&graph, &slots);
        let offsets = graph.reservations.iter().map(|reservation| reservation.offset.unwrap_or(0)).collect();
        let (size, price) = (graph.nodes.len(), graph.addresses.fuel.map_or(0, |_| graph.price()));

        self.context.clear();
        lower::function(&graph, &slots, &exit_numbers, target, &mut self.context.func, &mut self.builder);
        let (positions, has_record) = (std::mem::take(&mut graph.positions), graph.has_record());
        drop((graph, slots));
        if config.verifies && cfg!(debug_assertions) {
            self.context.verify(target).unwrap_or_else(|faults| panic!("{faults}\n{}", self.context.func));
        }
        let listing = is_listed.then(|| self.context.func.to_string());
        let code = MachineCode::emit(&mut self.context, &machine.target)?;
        let source_map = SourceMap::new(self.context.compiled_code()?, &positions, &tables.referenced, has_record)?;
        if size > MOST_REUSED_NODES || !config.has(Pass::Reuse) {
            *self = Compiler::default();
        }
        Some(Compiled { unit, code, exits, source_map, offsets, price, tables, listing })
    }
}
