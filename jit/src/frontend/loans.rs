//! Objects that stay virtual across a call that is not inlined.
//!
//! The caller passes each as its fields, after the arguments, to a clone of the callee that is compiled with it. There
//! the object is virtual again, so neither the interpreter nor the collector ever meets one on a stack. The clone
//! writes a changed field back at once. If a rare path or an exit has to make the object after all, its address goes in
//! the word before the fields, and the caller exits with that very object.

use lazuli_interp::abi::{FIRST_LOCAL, Register, SELF};

use super::blocks::BlockSource;
use super::calling::Callee;
use super::state::Object;
use super::{Builder, Built, Caution, DEAD, Request};
use crate::Pass;
use crate::hir::frame_state::{Form, Reason};
use crate::hir::types::Type;
use crate::hir::{Arithmetic, Field, Id, Op, Regions, Rep, Target, Width};
use crate::profile::Code;
use crate::runtime::history::CompileHistory;

const MAX_CLONES: usize = 4;
/// In instructions.
const MAX_CLONED: usize = 600;
/// In nodes. Beyond this, an allocation is too small a part of the call to be worth compiling it twice.
const MAX_CLONE_SIZE: usize = 1000;
const MAX_FIELDS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Loan {
    /// Where the callee has the object.
    register: Register,
    form: Form,
    fields: u32,
    /// Which of the arguments' words takes its address. Its fields follow.
    word: u32,
}

impl Loan {
    fn offset(self, field: Option<usize>) -> i32 {
        8 * (self.word as i32 + field.map_or(0, |index| index as i32 + 1))
    }
}

pub struct Cloned {
    loans: Vec<Loan>,
    code: Code,
    /// Where its address will be.
    entry_cell: usize,
    pub built: Built,
}

/// The caller's side.
impl Builder<'_> {
    /// Calls `code` as `call_entry` does, lending it what is virtual if that pays.
    pub(super) fn call_lending(
        &mut self,
        code: Code,
        callee: Id,
        (this, parameters): (Id, &[Id]),
        block: BlockSource,
        mut written: Vec<usize>,
    ) -> Id {
        let block = self.block_address(block, &mut written);
        let registers = [SELF].into_iter().chain(FIRST_LOCAL..);
        let operands: Vec<_> = registers.zip([this].into_iter().chain(parameters.iter().copied())).collect();
        let Some((index, lent)) = self.clone_for(code, &operands) else {
            return self.call_code(code, callee, this, parameters, BlockSource::Pointer(block), written);
        };
        let stand_in = |&(_, id): &(Register, Id)| if lent.iter().any(|&(_, own)| own == id) { DEAD } else { id };
        let mut values: Vec<_> = operands.iter().map(stand_in).collect();
        for &(_, id) in &lent {
            values.push(self.word(0));
            values.extend(self.form_of(id).map_or(&[][..], |(_, fields)| fields));
        }
        let Cloned { entry_cell, built: Built { writes_to_loans, .. }, .. } = self.memory.clones[index];
        let address = self.word(entry_cell);
        let entry = self.get_word(Field::Raw(Width::I64, 0), address);
        let arguments = [entry, self.tagged(values[0]), DEAD, self.outgoing(&values[1..]), block, callee];
        self.used_clones.push(index);
        self.call_out(
            if code.body().is_hidden() { Callee::None } else { Callee::Script },
            written,
            Target::Clone,
            &arguments,
            |this, result| this.end_loans(lent, writes_to_loans, result),
        )
    }

    /// The clone's index, and what it borrows. All other operands, and the loans' fields, have been allocated.
    fn clone_for(&mut self, code: Code, operands: &[(Register, Id)]) -> Option<(usize, Vec<(Loan, Id)>)> {
        let summary = self.vm.summary(code);
        if summary.is_excluded {
            return None;
        }
        self.is_held_back.update(|it| it || operands.iter().any(|&(_, id)| self.form_of(id).is_some()));
        let is_worth_it = self.has(Pass::Lend)
            && self.loans.is_empty()
            && self.request.caution < Caution::GuessNothing
            && self.is_alive()
            && !self.state.is_cold
            && !self.is_careful()
            && summary.calls > 0
            && code.body().ops.len() <= MAX_CLONED;
        is_worth_it.then_some(())?;
        loop {
            let lent = self.choose_loans(code, operands);
            let loans: Vec<_> = lent.iter().map(|&(loan, _)| loan).collect();
            let is_it = |clone: &Cloned| clone.code == code && clone.loans == loans;
            if let Some(index) = self.memory.clones.iter().position(is_it) {
                return Some((index, lent));
            }
            if loans.is_empty() || self.memory.clones.len() == MAX_CLONES {
                return None;
            }
            let caller = self.request.start.unit;
            let start = self.vm.ask(move |vm| vm.start_clone(code.open(vm.cx), caller.open(vm.cx)));
            let request = Request { start, blocks: Vec::new(), ..self.request.clone() };
            let built = super::build_borrowing(self.vm, &request, &loans).swap_remove(0);
            let kept = if built.graph.nodes.len() > MAX_CLONE_SIZE { u64::MAX } else { built.kept_loans };
            if kept == 0 {
                self.memory.clones.push(Cloned { loans, code, entry_cell: start.entry_cell, built });
            } else {
                *self.memory.keeps.entry(code).or_default() |= kept;
                self.vm.ask(move |vm| CompileHistory::of(vm.cx, code.open(vm.cx)).keeps.update(|keeps| keeps | kept));
            }
        }
    }

    fn choose_loans(&mut self, code: Code, operands: &[(Register, Id)]) -> Vec<(Loan, Id)> {
        let keeps = self.vm.summary(code).keeps | self.memory.keeps.get(&code).unwrap_or(&0);
        for &(register, id) in operands {
            let Some((form, fields)) = self.form_of(id).map(|(form, fields)| (form, fields.to_vec())) else { continue };
            let may_lend = !matches!(form, Form::Proc { .. } | Form::Literal { .. })
                && !form.is_integer()
                && fields.len() <= MAX_FIELDS
                && keeps.checked_shr(register.into()).is_some_and(|it| it & 1 == 0)
                && operands.iter().filter(|&&(_, other)| other == id).count() == 1;
            if may_lend { fields } else { vec![id] }.into_iter().for_each(|id| _ = self.tagged(id));
        }
        let mut next = operands.len() as u32 - 1;
        let lend = |&(register, id): &(Register, Id)| {
            let (form, fields) = self.form_of(id).map(|(form, fields)| (form, fields.len() as u32))?;
            next += 1 + fields;
            Some((Loan { register, form, fields, word: next - 1 - fields }, id))
        };
        operands.iter().filter_map(lend).collect()
    }

    fn end_loans(&mut self, mut lent: Vec<(Loan, Id)>, were_written: bool, result: Id) {
        let held = self.reachable(self.state.frames.iter().flat_map(|frame| frame.registers.iter().copied()).collect());
        lent.retain(|(_, id)| held.contains(id));
        let (buffer, mut any, mut cells) =
            (self.graph.floating(Op::Outgoing, Rep::Word, Type::ANY), self.word(0), Vec::new());
        for (loan, id) in lent {
            let mut read = |field| self.get_value(Field::Raw(Width::I64, loan.offset(field)), buffer);
            let cell = read(None);
            if were_written {
                let fields = (0..loan.fields as usize).map(|index| read(Some(index))).collect();
                self.state.objects.insert(id, Object::Virtual(loan.form, fields));
            }
            any = self.binary(Arithmetic::Or, cell, any);
            cells.push((id, cell));
        }
        let are_unmade = self.equals_word(any, 0);
        let kept = self.branch(are_unmade, true);
        self.aside(kept, |this| {
            for (id, cell) in cells {
                let (is_unmade, fresh) = (this.equals_word(cell, 0), this.allocate(id));
                let object = this.emit(Op::Select, Rep::Tagged, &[is_unmade, fresh, cell]);
                this.state.objects.insert(id, Object::Allocated(object));
            }
            this.exit_after(result, Reason::LoanKept);
        });
    }
}

/// The clone's side.
impl Builder<'_> {
    pub(super) fn borrow_arguments(&mut self, loans: &[Loan]) {
        for &loan in loans {
            let values = self.loan_buffer();
            let read = |index| self.get_value(Field::Raw(Width::I64, loan.offset(Some(index))), values);
            let fields = (0..loan.fields as usize).map(read).collect();
            let object = self.always_virtual(loan.form, fields);
            self.frame_mut().registers[usize::from(loan.register)] = object;
            self.loans.push((loan, object));
        }
        if !self.loans.is_empty() {
            self.poll(0);
        }
    }

    fn loan_buffer(&mut self) -> Id {
        self.argument(3, Rep::Word)
    }

    fn loan_of(&self, object: Id) -> Option<Loan> {
        self.loans.iter().find(|&&(_, id)| id == object).map(|&(loan, _)| loan)
    }

    pub(super) fn is_borrowed(&self, object: Id) -> bool {
        self.loan_of(object).is_some()
    }

    /// The arguments, and the word there that is to be told the address of a borrowed object.
    pub(super) fn address_word_of(&self, object: Id) -> Option<(Id, u32)> {
        self.graph.find_floating(Op::Argument(3), Rep::Word).zip(self.loan_of(object).map(|loan| loan.word))
    }

    pub(super) fn tell_lender_of_cell(&mut self, object: Id, cell: Id) {
        let Some(loan) = self.loan_of(object) else { return };
        let values = self.loan_buffer();
        self.initialize(values, loan.offset(None), cell);
        self.kept_loans |= u64::from(self.is_alive() && !self.state.is_cold) << loan.register;
    }

    pub(super) fn tell_lender_of_field(&mut self, object: Id, index: usize, value: Id) {
        let Some(loan) = self.loan_of(object) else { return };
        let (values, value) = (self.loan_buffer(), self.tagged(value));
        self.initialize(values, loan.offset(Some(index)), value);
        self.changed(Regions::empty());
        self.writes_to_loans = true;
    }
}
