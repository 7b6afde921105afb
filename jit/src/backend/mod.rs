//! The compile layer: runs Cranelift on the process's compiler threads, and installs its bytes on the VM's own.

mod arena;
mod compiler;
mod install;
mod lower;
mod pool;

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use arena::Arena;
pub use arena::Region;
use compiler::Settings;
pub use compiler::{Compiled, MachineCode};
use pool::{Job, Mailbox, Pool};
use rustc_hash::FxHashMap;

use crate::ir::Graph;
use crate::{Config, Pass};

/// Names one compilation of one VM.
pub type Ticket = u64;

pub struct Outcome {
    pub ticket: Ticket,
    /// One for each graph, or None if one could not be compiled.
    pub compiled: Option<Vec<Compiled>>,
    pub nanoseconds: u64,
}

/// One VM's side of the pool.
struct Connection {
    pool: &'static Pool,
    mailbox: Arc<Mailbox>,
}

pub struct Backend {
    settings: Settings,
    threads: usize,
    capacity: usize,
    arena: Option<Rc<RefCell<Arena>>>,
    connection: Option<Connection>,
    /// The jobs that have no outcome yet, each with its heat.
    pending: FxHashMap<Ticket, (Arc<Job>, u32)>,
    /// The jobs that no thread will ever take.
    lost: Vec<Ticket>,
    last_ticket: Ticket,
}

impl Backend {
    pub fn new(config: &Config) -> Backend {
        let reuses_context = config.has(Pass::Reuse);
        Backend {
            settings: Settings { reuses_context, verifies: config.verifies, makes_listing: false },
            threads: config.threads.clamp(1, Config::MAX_THREADS),
            capacity: config.mem_size.min(Config::MAX_MEM_SIZE),
            arena: None,
            connection: None,
            pending: FxHashMap::default(),
            lost: Vec::new(),
            last_ticket: 0,
        }
    }

    /// In the child of a `fork`, what the parent's threads were doing never ends, and they may have held any lock.
    fn notice_fork(&mut self) {
        if let Some(stale) = self.connection.take_if(|connection| !connection.pool.is_current()) {
            self.lost.extend(self.pending.keys());
            std::mem::forget((stale, std::mem::take(&mut self.pending)));
        }
    }

    pub fn submit(&mut self, graphs: Vec<Graph>, heat: u32, makes_listing: bool) -> Ticket {
        self.notice_fork();
        self.last_ticket += 1;
        let connect = || Connection { pool: Pool::current(), mailbox: Arc::default() };
        let Connection { pool, mailbox } = self.connection.get_or_insert_with(connect);
        let job = Job::new(self.last_ticket, graphs, Settings { makes_listing, ..self.settings }, mailbox.clone());
        if pool.push(job.clone(), heat, self.threads) {
            self.pending.insert(self.last_ticket, (job, heat));
        } else {
            self.lost.push(self.last_ticket);
        }
        self.last_ticket
    }

    /// Notes that the interpreter has waited for a job once more. False if it is no longer pending.
    pub fn urge(&mut self, ticket: Ticket) -> bool {
        self.notice_fork();
        let Some(((job, heat), connection)) = self.pending.get_mut(&ticket).zip(self.connection.as_ref()) else {
            return false;
        };
        *heat = heat.saturating_add(1);
        if heat.is_power_of_two() && job.is_waiting() {
            connection.pool.push(job.clone(), *heat, self.threads);
        }
        true
    }

    pub fn cancel(&mut self, ticket: Ticket) {
        self.notice_fork();
        self.pending.remove(&ticket).inspect(|(job, _)| job.cancel());
    }

    pub fn queue_length(&self) -> usize {
        self.pending.len()
    }

    /// An outcome that is ready, or with `waits` one that is pending.
    pub fn next_outcome(&mut self, waits: bool) -> Option<Outcome> {
        self.notice_fork();
        if let Some(ticket) = self.lost.pop() {
            return Some(Outcome { ticket, compiled: None, nanoseconds: 0 });
        }
        let outcome = self.connection.as_ref()?.mailbox.take(waits && !self.pending.is_empty())?;
        self.pending.remove(&outcome.ticket);
        Some(outcome)
    }

    /// None if there is no room.
    pub fn install(&mut self, code: &MachineCode, name: &str) -> Option<Region> {
        self.arena = self.arena.take().or_else(|| Arena::new(self.capacity));
        install::install(self.arena.as_ref()?, code, name)
    }

    pub fn code_size(&self) -> usize {
        self.arena.as_ref().map_or(0, |arena| arena.borrow().used)
    }

    pub fn code_range(&self) -> (usize, usize) {
        self.arena.as_ref().map_or((0, 0), |arena| arena.borrow().range())
    }
}

impl Drop for Backend {
    fn drop(&mut self) {
        self.notice_fork();
        self.pending.values().for_each(|(job, _)| job.cancel());
    }
}
