//! Running C code "without the lock": on a native thread of its own, while its Ruby thread sleeps and the others go on.
//!
//! A Ruby thread keeps one helper, so that a library's thread-local variables last from one call to the next. The two
//! take turns: each order that the helper gets is answered by one reply.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;
use std::time::Duration;

use lazuli_cfuncs::foreign::{self, Completion, Operation, Wait};
use lazuli_cfuncs::system::errno;
use lazuli_interp::{Extension, Survivors, Trace};
use rustc_hash::FxHashMap;

use crate::prelude::*;

/// What libraries expect of a thread.
const STACK_BYTES: usize = 8 << 20;
/// A signal that comes just before a system call is missed, so it is sent again this often.
const NUDGE_INTERVAL: Duration = Duration::from_millis(2);

/// A C function of one word, with that word.
#[derive(Clone, Copy)]
pub struct Task(Function, Word);

impl Task {
    /// # Safety
    /// The function must take that word, on any thread.
    pub unsafe fn new(function: Function, data: Word) -> Task {
        Task(function, data)
    }

    /// It must not raise. Gives its result and its errno.
    fn run(self) -> (Word, c_int) {
        // SAFETY: the promise of `new`.
        let result = unsafe { std::mem::transmute::<Function, extern "C" fn(Word) -> Word>(self.0) }(self.1);
        (result, errno::last())
    }
}

type Errand = Box<dyn FnOnce(&mut Cx) -> Result<Word> + Send>;

enum Order {
    Run(Task),
    /// The result of the errand that the helper is waiting for.
    GoOn(Word),
}

enum Reply {
    Done(Word, c_int),
    /// The helper needs this to be done on the VM's thread.
    Errand(Errand),
}

/// The helper's end.
struct Line {
    orders: Receiver<(Order, Completion)>,
    replies: Sender<Reply>,
    /// Of the latest order.
    completion: RefCell<Option<Completion>>,
}

thread_local! {
    static LINE: OnceCell<Line> = const { OnceCell::new() };
}

impl Line {
    fn reply(&self, reply: Reply) {
        _ = self.replies.send(reply);
        if let Some(completion) = self.completion.take() {
            completion.announce();
        }
    }

    /// Runs tasks until it is told to go on, or is not needed any more.
    fn serve(&self) -> Word {
        while let Ok((order, completion)) = self.orders.recv() {
            self.completion.replace(Some(completion));
            match order {
                Order::GoOn(result) => return result,
                Order::Run(task) => {
                    let (result, code) = task.run();
                    self.reply(Reply::Done(result, code));
                }
            }
        }
        0
    }
}

pub fn is_helper() -> bool {
    LINE.try_with(|line| line.get().is_some()).unwrap_or(false)
}

/// Has the Ruby thread of this helper do something. It is `None` on any other thread.
pub fn ask_vm(errand: impl FnOnce(&mut Cx) -> Result<Word> + Send + 'static) -> Option<Word> {
    LINE.with(|line| {
        line.get()?.reply(Reply::Errand(Box::new(errand)));
        line.get().map(Line::serve)
    })
}

/// The Ruby thread's end. The helper ends when this is dropped.
struct Helper {
    orders: Sender<(Order, Completion)>,
    replies: Receiver<Reply>,
    thread: JoinHandle<()>,
}

#[derive(Default, Trace)]
struct Helpers {
    #[trace(unsafe_skip)]
    by_thread: RefCell<FxHashMap<Value, Rc<Helper>>>,
    /// The process that they are threads of.
    process: std::cell::Cell<u32>,
}

impl Extension for Helpers {
    fn forget_dead(&self, survivors: &Survivors) {
        self.by_thread.borrow_mut().retain(|thread, _| thread.survives(survivors));
    }
}

impl Helper {
    fn start() -> std::io::Result<Helper> {
        let ((orders, given), (answered, replies)) = (channel(), channel());
        let work = move || {
            foreign::accept_nudges();
            let own = Line { orders: given, replies: answered, completion: None.into() };
            LINE.with(|line| _ = line.get_or_init(|| own).serve());
        };
        let thread = std::thread::Builder::new().name("lazuli-native".into()).stack_size(STACK_BYTES).spawn(work)?;
        Ok(Helper { orders, replies, thread })
    }

    fn of_current_thread(cx: &mut Cx) -> Result<Rc<Helper>> {
        let (helpers, thread) = (cx.state::<Helpers>(), foreign::current_thread(cx));
        if helpers.process.replace(std::process::id()) != std::process::id() {
            // The native threads have stayed with the parent of a `fork`.
            std::mem::forget(helpers.by_thread.take());
        }
        if let Some(known) = helpers.by_thread.borrow().get(&thread) {
            return Ok(known.clone());
        }
        helpers.by_thread.borrow_mut().retain(|&thread, _| foreign::is_alive(thread));
        let helper = match Helper::start() {
            Ok(helper) => Rc::new(helper),
            Err(failure) => raise!(cx, ThreadError, "can't create Thread: {failure}"),
        };
        helpers.by_thread.borrow_mut().insert(thread, helper.clone());
        Ok(helper)
    }
}

/// How a task is made to return early.
#[derive(Clone, Copy)]
pub enum Unblock {
    Never,
    /// By a signal, which ends a system call.
    Signal,
    Call(Task),
}

/// A task that is under way. It uses its caller's stack, so nothing may unwind before it is done.
struct Running {
    helper: Rc<Helper>,
    unblock: Unblock,
    is_interrupted: bool,
    /// What to unwind with afterwards.
    reason: Option<Value>,
}

impl Running {
    fn keep<T>(&mut self, cx: &mut Cx, outcome: Result<T>) -> Option<T> {
        outcome.map_err(|thrown| self.reason = Some(cx.take_thrown(thrown))).ok()
    }

    fn exchange(&mut self, cx: &mut Cx, order: Order) -> Reply {
        let (operation, completion) = Operation::new(cx);
        _ = self.helper.orders.send((order, completion));
        while !operation.is_done() {
            let is_nudging = self.is_interrupted && matches!(self.unblock, Unblock::Signal);
            if is_nudging {
                foreign::nudge(&self.helper.thread);
            }
            let woken = operation.wait_once(cx, Wait::at_most(is_nudging.then_some(NUDGE_INTERVAL), Wait::Forever));
            self.keep(cx, woken);
            if !operation.is_done() {
                self.interrupt(cx);
            }
        }
        self.helper.replies.recv().expect("the reply is sent before it is announced")
    }

    fn interrupt(&mut self, cx: &mut Cx) {
        if let (false, Unblock::Call(task)) = (std::mem::replace(&mut self.is_interrupted, true), self.unblock) {
            task.run();
        }
        // Until a signal's trap has run, and during a halt, the thread cannot sleep.
        let handled = foreign::handle_interrupts(cx);
        self.keep(cx, handled);
        if cx.interrupter.wants_halt() {
            std::thread::sleep(NUDGE_INTERVAL);
        }
    }
}

/// Gives the task's result and its errno. Unless it `may_raise`, an interrupt waits for the next poll.
pub fn run(cx: &mut Cx, call: &Call, task: Task, unblock: Unblock, may_raise: bool) -> Result<(Word, c_int)> {
    // Only a signal could want the VM then, and that ends a system call on this thread as well as on another.
    if foreign::may_block(cx) && !matches!(unblock, Unblock::Call(_)) {
        // SAFETY: the promise of `Task::new`.
        return unsafe { call.enter(cx, task.0, &[task.1]) }.map(|result| (result, errno::last()));
    }
    let mut running = Running { helper: Helper::of_current_thread(cx)?, unblock, is_interrupted: false, reason: None };
    let mut order = Order::Run(task);
    loop {
        match running.exchange(cx, order) {
            Reply::Done(result, code) => {
                match running.reason {
                    Some(reason) if may_raise => return Err(cx.rethrow(reason)),
                    Some(reason) => foreign::put_back(cx, reason),
                    None => {}
                }
                return Ok((result, code));
            }
            Reply::Errand(errand) => {
                let outcome = errand(cx);
                order = Order::GoOn(running.keep(cx, outcome).unwrap_or(0));
            }
        }
    }
}
