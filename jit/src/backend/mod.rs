//! The compiler's threads, Cranelift, and the arenas that the VM's own thread installs machine code in.

mod arena;
mod code_memory;
mod compiler;
mod install;
mod job;
mod pool;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub use arena::Region;
use code_memory::CodeMemory;
pub use compiler::{Compiled, MachineCode};
pub use job::{Ending, Line, Message, Work};
use job::{Job, Mailbox};
use lazuli_interp::abi::Interrupter;
use pool::Pool;
use rustc_hash::FxHashMap;

use crate::Config;
use crate::profile::Question;

/// Names one compilation of one VM.
pub type Ticket = u64;

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// One VM's side of the pool.
struct Connection {
    pool: &'static Pool,
    mailbox: Arc<Mailbox>,
}

pub struct Backend {
    interrupter: Interrupter,
    threads: usize,
    memory: CodeMemory,
    connection: Option<Connection>,
    /// The jobs that have not ended, each with its heat.
    pending: FxHashMap<Ticket, (Arc<Job>, u32)>,
    /// The jobs that no thread will ever take.
    lost: Vec<Ticket>,
    last_ticket: Ticket,
}

impl Backend {
    pub fn new(config: &Config, interrupter: Interrupter) -> Backend {
        Backend {
            interrupter,
            threads: config.threads.clamp(1, Config::MAX_THREADS),
            memory: CodeMemory::new(config.mem_size.min(Config::MAX_MEM_SIZE)),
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

    pub fn new_ticket(&mut self) -> Ticket {
        self.last_ticket += 1;
        self.last_ticket
    }

    pub fn submit(&mut self, ticket: Ticket, work: Work, heat: u32) {
        self.notice_fork();
        let connect =
            || Connection { pool: Pool::current(), mailbox: Arc::new(Mailbox::new(self.interrupter.clone())) };
        let Connection { pool, mailbox } = self.connection.get_or_insert_with(connect);
        let job = Job::new(ticket, work, mailbox.clone(), pool);
        if pool.push(job.clone(), heat, self.threads) {
            self.pending.insert(ticket, (job, heat));
        } else {
            self.lost.push(ticket);
        }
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

    /// A job that has begun still ends as any other.
    pub fn cancel(&mut self, ticket: Ticket) {
        self.notice_fork();
        if self.pending.get(&ticket).is_some_and(|(job, _)| job.cancel()) {
            self.pending.remove(&ticket);
            self.lost.push(ticket);
        }
    }

    pub fn queue_length(&self) -> usize {
        self.pending.len()
    }

    pub fn next_question(&mut self) -> Option<(Ticket, Question)> {
        self.notice_fork();
        self.connection.as_ref()?.mailbox.next_question()
    }

    /// One that is there, or with `waits` the next from a pending job.
    pub fn next_message(&mut self, waits: bool) -> Option<Message> {
        self.notice_fork();
        if let Some(ticket) = self.lost.pop() {
            return Some(Message::Ended { ticket, ending: Ending::Abandoned, time: Duration::ZERO });
        }
        let message = self.connection.as_ref()?.mailbox.next_message(waits && !self.pending.is_empty())?;
        if let Message::Ended { ticket, .. } = &message {
            self.pending.remove(ticket);
        }
        Some(message)
    }

    pub fn shut_down(&mut self) {
        self.notice_fork();
        for (job, _) in self.pending.values() {
            job.cancel();
        }
        if let Some(connection) = &self.connection {
            connection.mailbox.close();
        }
    }

    /// None if there is no room.
    pub fn install(&mut self, code: &MachineCode, name: &str) -> Option<Region> {
        install::install(self.memory.arena_for(install::linked_size(code))?, code, name)
    }

    pub fn release_memory(&mut self) {
        self.memory.unmap_unused();
    }

    pub fn code_size(&self) -> usize {
        self.memory.used()
    }
}
