//! The compile layer: runs Cranelift on a background thread, and installs its bytes on the VM's own.

mod arena;
mod lower;

use std::sync::OnceLock;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Instant;

use cranelift_codegen::Context;
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::FunctionBuilderContext;
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::Module;
use parking_lot::Mutex;

use crate::ir::Graph;

pub struct Outcome {
    /// None if Cranelift could not compile it.
    pub bytes: Option<Vec<u8>>,
    pub nanoseconds: u64,
}

struct Job {
    ticket: usize,
    /// None asks for the trampoline.
    graph: Option<Graph>,
    reply: Sender<(usize, Outcome)>,
}

fn isa() -> Option<&'static OwnedTargetIsa> {
    static ISA: OnceLock<Option<OwnedTargetIsa>> = OnceLock::new();
    let make = || {
        let mut flags = settings::builder();
        let verifies = if cfg!(debug_assertions) { "true" } else { "false" };
        // Probes keep a large frame from stepping over a fiber's guard page.
        let chosen = [
            ("opt_level", "speed"),
            ("enable_verifier", verifies),
            ("unwind_info", "false"),
            ("enable_probestack", "true"),
            ("probestack_strategy", "inline"),
            ("enable_alias_analysis", "false"),
        ];
        chosen.into_iter().try_for_each(|(name, value)| flags.set(name, value)).ok()?;
        cranelift_native::builder().ok()?.finish(settings::Flags::new(flags)).ok()
    };
    ISA.get_or_init(make).as_ref()
}

/// The queue of the process's compiler thread, started on demand. After `fork`, the child starts its own.
fn compiler_queue() -> Option<Sender<Job>> {
    static QUEUE: Mutex<Option<(u32, Sender<Job>)>> = Mutex::new(None);
    let mut queue = QUEUE.lock();
    if queue.as_ref().is_none_or(|(process, _)| *process != std::process::id()) {
        let (sender, jobs) = channel();
        std::thread::Builder::new().name("lazuli-jit".into()).stack_size(16 << 20).spawn(move || serve(&jobs)).ok()?;
        // The parent's queue may have been locked at the fork.
        std::mem::forget(queue.replace((std::process::id(), sender)));
    }
    queue.as_ref().map(|(_, sender)| sender.clone())
}

fn serve(jobs: &Receiver<Job>) {
    let (mut context, mut builder_context) = (Context::new(), FunctionBuilderContext::new());
    for Job { ticket, graph, reply } in jobs {
        let started = Instant::now();
        let compile = |isa: &OwnedTargetIsa| {
            context.clear();
            lower::function(graph.as_ref(), &**isa, &mut context.func, &mut builder_context);
            let compiled = context.compile(&**isa, &mut Default::default()).map_err(|error| error.inner);
            debug_assert!(compiled.is_ok(), "{:?}\n{}", compiled.err(), graph.map(|it| it.dump()).unwrap_or_default());
            // An instruction that this processor lacks becomes a call into a library, which is not linked.
            compiled.ok().filter(|code| code.buffer.relocs().is_empty()).map(|code| code.code_buffer().to_vec())
        };
        let bytes = crate::contain_faults(|| isa().and_then(compile)).flatten();
        if bytes.is_none() {
            builder_context = FunctionBuilderContext::new();
        }
        // The VM may be gone.
        _ = reply.send((ticket, Outcome { bytes, nanoseconds: started.elapsed().as_nanos() as u64 }));
    }
}

/// One VM's side of the compiler thread.
struct Connection {
    process: u32,
    queue: Sender<Job>,
    reply: Sender<(usize, Outcome)>,
    replies: Receiver<(usize, Outcome)>,
}

#[derive(Default)]
pub struct Backend {
    module: Option<JITModule>,
    trampoline: Option<usize>,
    connection: Option<Connection>,
    /// The tickets that have no outcome yet.
    pending: Vec<usize>,
}

impl Backend {
    /// The address of the function that calls another while keeping every register. None if there can be no JIT here.
    pub fn trampoline(&mut self) -> Option<usize> {
        if self.trampoline.is_none() {
            let (reply, replies) = channel();
            compiler_queue()?.send(Job { ticket: 0, graph: None, reply }).ok()?;
            let mut builder = JITBuilder::with_isa(isa()?.clone(), cranelift_module::default_libcall_names());
            builder.memory_provider(Box::new(arena::Arena::new().ok()?));
            self.module = Some(JITModule::new(builder));
            self.trampoline = self.install(&replies.recv().ok()?.1.bytes?);
        }
        self.trampoline
    }

    pub fn submit(&mut self, ticket: usize, graph: Graph) {
        if self.connection.is_none() {
            let (reply, replies) = channel();
            self.connection =
                compiler_queue().map(|queue| Connection { process: std::process::id(), queue, reply, replies });
        }
        self.pending.push(ticket);
        if let Some(connection) = self.connection.as_ref().filter(|it| it.process == std::process::id()) {
            _ = connection.queue.send(Job { ticket, graph: Some(graph), reply: connection.reply.clone() });
        }
    }

    /// The outcomes that are ready, or with `waits` all that are pending.
    pub fn finished(&mut self, waits: bool) -> Vec<(usize, Outcome)> {
        if self.pending.is_empty() {
            return Vec::new();
        }
        let Some(connection) = self.connection.as_ref().filter(|it| it.process == std::process::id()) else {
            // What the parent of a fork was compiling never arrives.
            std::mem::forget(self.connection.take());
            return self.pending.drain(..).map(|ticket| (ticket, Outcome { bytes: None, nanoseconds: 0 })).collect();
        };
        let outcomes: Vec<_> = if waits {
            connection.replies.iter().take(self.pending.len()).collect()
        } else {
            connection.replies.try_iter().collect()
        };
        self.pending.drain(..outcomes.len());
        outcomes
    }

    /// None once the arena is full.
    pub fn install(&mut self, bytes: &[u8]) -> Option<usize> {
        let module = self.module.as_mut()?;
        let function = module.declare_anonymous_function(&module.make_signature()).ok()?;
        module.define_function_bytes(function, 32, bytes, &[]).ok()?;
        module.finalize_definitions().ok()?;
        Some(module.get_finalized_function(function) as usize)
    }
}
