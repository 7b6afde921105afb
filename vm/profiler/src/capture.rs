//! Copies a stack at any instruction. It allocates nothing, and takes no lock that it would wait for.
//!
//! Every record but the newest is in a call and has saved its PC, as for a backtrace. The newest may be anywhere:
//!
//! | What is running | Where its line comes from |
//! |---|---|
//! | compiled code | the instruction pointer |
//! | Rust, called by compiled code that has a record | the return address, which is at a known distance from that record |
//! | Rust, called by compiled code that has none | a return address on the stack, whose frame pointer is saved below it |
//! | the interpreter | the register that points into the body's instructions, or else the saved PC |

use lazuli_interp::abi::record::SAVED_PC;
use lazuli_interp::frame::{Frame, Record};
use lazuli_interp::{Code, Cx, Method, Value};
use lazuli_jit::{Found, Function, Jit, Spot};

const WORD: usize = size_of::<usize>();
/// How far above the stack pointer the caller of a function that runs no Ruby is looked for.
const MOST_SCANNED_BYTES: usize = 8 << 10;

/// One physical activation, or the builtin that it is calling.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Entry {
    Interpreted(Code, u32),
    Compiled(Function, Spot),
    Builtin(Method),
    /// The rest of a stack that is too deep.
    Omitted,
}

impl Entry {
    pub fn cell(self) -> Value {
        match self {
            Entry::Interpreted(code, _) => code.value(),
            Entry::Compiled(function, _) => function.value(),
            Entry::Builtin(method) => method.value(),
            Entry::Omitted => Value::NIL,
        }
    }
}

impl std::hash::Hash for Entry {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.cell().hash(state);
        match self {
            Entry::Interpreted(_, pc) => pc.hash(state),
            Entry::Compiled(_, spot) => spot.hash(state),
            Entry::Builtin(_) | Entry::Omitted => {}
        }
    }
}

/// The processor's state where the VM was interrupted.
#[derive(Default)]
pub struct Registers {
    instruction: usize,
    stack: usize,
    frame: usize,
    /// Those that calls preserve, which is where the interpreter has its PC.
    preserved: [usize; 10],
}

impl Registers {
    #[cfg(target_arch = "x86_64")]
    pub fn at_signal(context: &libc::ucontext_t) -> Registers {
        use libc::{REG_R12, REG_R13, REG_R14, REG_R15, REG_RBP, REG_RBX, REG_RIP, REG_RSP};
        let read = |register: libc::c_int| context.uc_mcontext.gregs[register as usize] as usize;
        let mut preserved = [0; 10];
        preserved[..6].copy_from_slice(&[REG_RBX, REG_RBP, REG_R12, REG_R13, REG_R14, REG_R15].map(read));
        Registers { instruction: read(REG_RIP), stack: read(REG_RSP), frame: read(REG_RBP), preserved }
    }

    #[cfg(not(target_arch = "x86_64"))]
    pub fn at_signal(context: &libc::ucontext_t) -> Registers {
        let machine = &context.uc_mcontext;
        let preserved = std::array::from_fn(|index| machine.regs[19 + index] as usize);
        Registers { instruction: machine.pc as _, stack: machine.sp as _, frame: machine.regs[29] as _, preserved }
    }

    /// Calls `work` with what stands for the registers of its caller.
    pub fn here<T>(work: impl FnOnce(&Registers) -> T) -> T {
        lazuli_interp::with_spilled_registers(|stack| {
            work(&Registers { stack: stack as usize, ..Registers::default() })
        })
    }
}

/// Appends entries, newest first, within the room that a Vec already has.
pub struct Capture<'a> {
    entries: &'a mut Vec<Entry>,
    end: usize,
}

impl Capture<'_> {
    /// Of a deeper stack, the newest are kept.
    pub const MOST_ENTRIES: usize = 1000;

    /// None unless there is room for a whole stack.
    pub fn new(entries: &mut Vec<Entry>) -> Option<Capture<'_>> {
        let end = entries.len() + Capture::MOST_ENTRIES;
        // The last record may add two, and then comes `Omitted`.
        (end + 2 <= entries.capacity()).then_some(Capture { entries, end })
    }

    /// False, with nothing added, while the thread is not on the VM's stack, as in the middle of a switch.
    ///
    /// # Safety
    /// The VM must be running on this thread, which has these registers, and must not be collecting.
    pub unsafe fn running(mut self, cx: &Cx, registers: &Registers) -> bool {
        if !cx.stack.contains(registers.stack) {
            return false;
        }
        let top = cx.stack.top.cast_const();
        // SAFETY: the stack is the running one, whose records are written before they are linked.
        unsafe {
            let older = self.newest(cx, top, registers);
            self.in_calls(older);
        }
        true
    }

    /// # Safety
    /// The record and its callers must be linked, and in calls, as those of a suspended fiber are.
    pub unsafe fn in_calls(mut self, mut record: *const Record) {
        while !record.is_null() {
            if self.entries.len() >= self.end {
                return self.entries.push(Entry::Omitted);
            }
            // SAFETY: the caller's promise.
            unsafe {
                self.in_call(record);
                record = (*record).caller;
            }
        }
    }

    /// # Safety
    /// As for `in_calls`.
    unsafe fn in_call(&mut self, record: *const Record) {
        // SAFETY: in a call, compiled code has saved its PC, and has written the callee if that site says so.
        unsafe {
            if let Some(function) = Function::of_record(&*record) {
                let saved_pc = saved_pc(record);
                if function.stores_callee(saved_pc) {
                    self.entries.extend((*record).callee.map(Entry::Builtin));
                }
                return self.entries.push(Entry::Compiled(function, Spot::Call(saved_pc)));
            }
            self.entries.extend((*record).callee.map(Entry::Builtin));
            if let Some(code) = interpreted_code(record) {
                self.entries.push(Entry::Interpreted(code, code.pc_at((*record).site).unwrap_or(0)));
            }
        }
    }

    /// Adds all that is newer than the records which are in calls, and gives the first of those.
    ///
    /// # Safety
    /// As for `running`, and `top` must be the newest record.
    unsafe fn newest(&mut self, cx: &Cx, top: *const Record, registers: &Registers) -> *const Record {
        let jit = Jit::of(cx);
        // SAFETY: the caller's promise.
        let (owner, caller) = unsafe { (Function::of_record(&*top), (*top).caller) };
        if let Some(Found { function, spot, .. }) = jit.and_then(|jit| jit.find_address(registers.instruction)) {
            self.entries.push(Entry::Compiled(function, spot));
            let is_own = function.record_offset().is_some_and(|offset| registers.stack + offset == top as usize);
            return if is_own { caller } else { top };
        }

        let mut ceiling = (top as usize).min(cx.stack.base);
        let is_in_builtin = if let Some(function) = owner {
            ceiling = top as usize - function.record_offset().unwrap_or(0) - WORD;
            // SAFETY: the function is in a call, which on x86-64 has pushed its return address.
            let call = jit.filter(|_| cfg!(target_arch = "x86_64")).and_then(|jit| unsafe { call_at(jit, ceiling) });
            if !call.is_some_and(|call| call.saves_pc) {
                // SAFETY: the word is part of the activation. If it is stale, it names another call or none.
                let spot = call.map_or_else(|| Spot::Call(unsafe { saved_pc(top) }), |call| call.spot);
                self.entries.push(Entry::Compiled(function, spot));
                return caller;
            }
            // SAFETY: the call has saved its PC.
            unsafe {
                function.calls_builtin(saved_pc(top))
                    || function.stores_callee(saved_pc(top)) && (*top).callee.is_some()
            }
        } else {
            // SAFETY: any other record has its callee from the start.
            unsafe { (*top).callee.is_some() }
        };
        // A builtin's frames may be large, and hold the remains of earlier calls.
        if is_in_builtin {
            return top;
        }
        // SAFETY: the range is the newest part of the running stack.
        if let Some(found) = jit.and_then(|jit| unsafe { caller_without_record(jit, registers, ceiling) }) {
            self.entries.push(Entry::Compiled(found.function, found.spot));
            return top;
        }
        // SAFETY: the record is linked.
        let code = owner.is_none().then(|| unsafe { interpreted_code(top) }).flatten();
        // Another register may hold the address of the first instruction.
        let pc = code.and_then(|code| registers.preserved.iter().filter_map(|&it| code.pc_at(it)).find(|&pc| pc > 0));
        let Some((code, pc)) = code.zip(pc) else { return top };
        self.entries.push(Entry::Interpreted(code, pc));
        caller
    }
}

/// # Safety
/// The record must be that of compiled code.
unsafe fn saved_pc(record: *const Record) -> u32 {
    // SAFETY: the caller's promise.
    unsafe { record.byte_offset(SAVED_PC as isize).cast::<u32>().read_volatile() }
}

/// # Safety
/// The record must be linked, and not that of compiled code.
unsafe fn interpreted_code(record: *const Record) -> Option<Code> {
    // SAFETY: the interpreter's frame follows its record.
    unsafe { ((*record).site != Record::NATIVE).then(|| Frame::from_raw(record.add(1).cast_mut().cast()).code()) }
}

/// # Safety
/// The word must be on the stack.
unsafe fn word_at(address: usize) -> usize {
    // SAFETY: the caller's promise.
    unsafe { (address as *const usize).read_volatile() }
}

/// The call that the word at `slot` would return to.
///
/// # Safety
/// As for `word_at`.
unsafe fn call_at(jit: &Jit, slot: usize) -> Option<Found> {
    // SAFETY: the caller's promise.
    jit.find_address(unsafe { word_at(slot) }.checked_sub(1)?)
}

/// # Safety
/// All from the stack pointer up to `ceiling` must be on the stack.
unsafe fn caller_without_record(jit: &Jit, registers: &Registers, ceiling: usize) -> Option<Found> {
    if !cfg!(target_arch = "x86_64") {
        return None;
    }
    let lowest = registers.stack.next_multiple_of(WORD);
    // The stack is aligned to two words at a call, which pushes one.
    let first_slot = lowest | WORD;
    (first_slot..ceiling.min(lowest + MOST_SCANNED_BYTES)).step_by(2 * WORD).rev().find_map(|slot| {
        // SAFETY: the caller's promise.
        let call = unsafe { call_at(jit, slot) }.filter(|call| !call.saves_pc)?;
        let frame = slot + WORD + call.function.frame_bytes();
        // SAFETY: as above.
        let is_saved = || (lowest..slot).step_by(WORD).any(|address| unsafe { word_at(address) } == frame);
        (frame < ceiling && (registers.frame == frame || is_saved())).then_some(call)
    })
}
