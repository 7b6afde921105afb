//! Integers that outgrow a fixnum for a moment, as in hash functions and random generators.
//!
//! The low 64 bits of a sum, a product or a left shift follow from those of its operands. So such a result stays a
//! virtual object: its low word, and the operands from which an exit or a call can work out the whole. A mask of up to 64
//! bits then takes the word, and nothing is left to allocate. What a mask gives is virtual too, as an unsigned word.

use lazuli_interp::abi::argument::{FIXNUM, HUGE, UNSIGNED};
use lazuli_interp::abi::{ClassKey, Intrinsic, Value, bignum};

use crate::Pass;
use crate::frontend::Builder;
use crate::frontend::blocks::BlockSource;
use crate::frontend::calls::Call;
use crate::hir::frame_state::{Form, Reason};
use crate::hir::{Arithmetic, Id, IntegerOp, Op, Relation, types};

/// No virtual Integer is longer, so making one takes no check of a host's limits.
const MOST_BITS: u16 = 512;

#[derive(Clone, Copy)]
struct Operand {
    id: Id,
    /// What it is known or has been seen to be, as bits from `argument`.
    kinds: u8,
    /// It is known to be an Integer of at most this many bits.
    known_bits: Option<u16>,
}

impl Operand {
    fn has_fitted_word(self) -> bool {
        self.kinds & HUGE == 0
    }

    /// If it is known, or can be checked, to be short.
    fn bits(self) -> Option<u16> {
        self.known_bits.or(self.has_fitted_word().then_some(64))
    }
}

fn operation_of(intrinsic: Intrinsic) -> Option<(IntegerOp, Arithmetic)> {
    Some(match intrinsic {
        Intrinsic::Add => (IntegerOp::Add, Arithmetic::Add),
        Intrinsic::Subtract => (IntegerOp::Subtract, Arithmetic::Subtract),
        Intrinsic::Multiply => (IntegerOp::Multiply, Arithmetic::Multiply),
        Intrinsic::BitAnd => (IntegerOp::And, Arithmetic::And),
        Intrinsic::BitOr => (IntegerOp::Or, Arithmetic::Or),
        Intrinsic::BitXor => (IntegerOp::Xor, Arithmetic::Xor),
        _ => return None,
    })
}

impl Builder<'_> {
    pub(in crate::frontend) fn is_virtual_integer(&self, id: Id) -> bool {
        self.form_of(id).is_some_and(|(form, _)| form.is_integer())
    }

    /// The same value, made real if it is a virtual Integer, whose class key only its size would tell.
    pub(in crate::frontend) fn with_real_integer(&mut self, id: Id) -> Id {
        if self.is_virtual_integer(id) { self.tagged(id) } else { self.resolve(id) }
    }

    /// Gives nothing, and builds nothing, unless the call is one of Integer's operators beyond the fixnums.
    pub(in crate::frontend) fn wide_operator(&mut self, call: &Call) -> Option<Id> {
        let is_simple = call.arguments.is_plain() && call.arguments.block == BlockSource::None;
        if !is_simple || call.arguments.values.len() > 1 || !self.has(Pass::Intrinsics) || !self.has(Pass::Escape) {
            return None;
        }
        let x = self.operand(call.receiver, self.receiver_kinds(call))?;
        let y = match call.arguments.values[..] {
            [y] => Some(self.operand(y, self.argument_kinds(call, ClassKey::FIXNUM, 0))?),
            _ => None,
        };
        if !self.is_beyond_fixnums(call, x, y) {
            return None;
        }
        let [method, of_bignum] =
            [ClassKey::FIXNUM, ClassKey::BIGNUM].map(|key| self.assume_target(call.site, key, call.site.name));
        let intrinsic = method.filter(|&it| Some(it) == of_bignum && call.site.may_call(it))?.builtin()?.intrinsic?;
        let result = match (intrinsic, y) {
            (_, Some(y)) => self.wide_binary(intrinsic, x, y)?,
            (Intrinsic::BitNot, None) if x.known_bits.is_some() => {
                let all = self.fixnum_operand(-1);
                self.exact_operation(Intrinsic::BitXor, x, all)?
            }
            (Intrinsic::Negate, None) if x.known_bits.is_some() => {
                let zero = self.fixnum_operand(0);
                self.exact_operation(Intrinsic::Subtract, zero, x)?
            }
            _ => return None,
        };
        self.count_call(call, true, true);
        Some(result)
    }

    fn receiver_kinds(&self, call: &Call) -> u8 {
        let of_bignum = if call.site.has_huge_receiver { UNSIGNED | HUGE } else { UNSIGNED };
        let kind_of = |key| match key {
            ClassKey::FIXNUM => FIXNUM,
            ClassKey::BIGNUM => of_bignum,
            _ => !0,
        };
        let keys = call.site.keys_with_fast_paths(call.op);
        if call.site.receivers.has_overflowed { !0 } else { keys.into_iter().fold(0, |all, key| all | kind_of(key)) }
    }

    /// None unless it is known, or has always been seen, to be an Integer.
    fn operand(&self, id: Id, seen: u8) -> Option<Operand> {
        let id = self.resolve(id);
        let (kinds, known_bits) = match (self.integer_constant(id), self.form_of(id)) {
            (Some(number), _) if i64::try_from(number).ok().and_then(Value::try_fixnum).is_some() => (FIXNUM, Some(64)),
            (Some(number), _) if u64::try_from(number).is_ok() => (UNSIGNED, Some(64)),
            (Some(_), _) => (HUGE, Some(128)),
            (_, Some((Form::Unsigned, _))) => (FIXNUM | UNSIGNED, Some(64)),
            (_, Some((Form::Exact { bits, .. }, _))) => (seen & HUGE | FIXNUM | UNSIGNED, Some(bits)),
            _ if self.type_of(id).is(types::FIXNUM) => (FIXNUM, Some(64)),
            _ if self.key_of(id).is_some_and(|key| key != ClassKey::BIGNUM) || self.is_careful() => return None,
            _ if !self.type_of(id).may_be(types::FIXNUM | types::CELL) => return None,
            _ => (seen, None),
        };
        (kinds != 0 && kinds & !(FIXNUM | UNSIGNED | HUGE) == 0).then_some(Operand { id, kinds, known_bits })
    }

    fn fixnum_operand(&mut self, number: i64) -> Operand {
        Operand { id: self.fixnum(number), kinds: FIXNUM, known_bits: Some(64) }
    }

    fn is_beyond_fixnums(&self, call: &Call, x: Operand, y: Option<Operand>) -> bool {
        let operands = || [x].into_iter().chain(y);
        if operands().any(|it| self.is_virtual_integer(it.id)) {
            return true;
        }
        if y.is_some() && operands().all(|it| self.integer_constant(it.id).is_some()) {
            return true;
        }
        // The profile of a builtin that is written in Ruby is a blend of all its callers'.
        let has_overflowed = call.op.code.is_binary() && call.site.calls > 0;
        !self.code().body().is_hidden() && (has_overflowed || operands().any(|it| it.kinds != FIXNUM))
    }

    fn integer_constant(&self, id: Id) -> Option<i128> {
        match self.form_of(id) {
            Some((Form::Unsigned, &[word])) => self.bits_of(word).map(|bits| (bits as u64).into()),
            Some((Form::Exact { operation, .. }, &[_, x, y])) => {
                operation.apply_wide(self.integer_constant(x)?, self.integer_constant(y)?)
            }
            _ => {
                let id = self.resolve(id);
                self.integer_in(id).map(i128::from).or_else(|| self.object_in(id)?.integer)
            }
        }
    }

    fn wide_binary(&mut self, intrinsic: Intrinsic, x: Operand, y: Operand) -> Option<Id> {
        let (left, right) = (self.integer_constant(x.id), self.integer_constant(y.id));
        let is_narrow = x.kinds | y.kinds == FIXNUM;
        let are_words = x.has_fitted_word() && y.has_fitted_word() && !is_narrow && !self.is_careful();
        match (intrinsic, right) {
            (Intrinsic::Power, Some(exponent)) => self.constant_power(left?, exponent.try_into().ok()?),
            (Intrinsic::Add | Intrinsic::Subtract | Intrinsic::Multiply, _) => self.exact_operation(intrinsic, x, y),
            (Intrinsic::ShiftLeft, _) => self.exact_shift(x, y),
            _ if is_narrow => None,
            (Intrinsic::BitAnd, _) => self.masked(x, y).or_else(|| self.exact_operation(intrinsic, x, y)),
            (Intrinsic::BitOr | Intrinsic::BitXor, _) => self.exact_operation(intrinsic, x, y),
            (Intrinsic::Modulo, Some(modulus)) if modulus.count_ones() == 1 && (1..=1 << 64).contains(&modulus) => {
                let (low, mask) = (self.low_word(x), self.word(modulus - 1));
                let rest = self.binary(Arithmetic::And, low, mask);
                Some(self.integer_of_word(rest, modulus <= 1 << 62))
            }
            (Intrinsic::ShiftRight, Some(count @ 0..64)) if self.is_unsigned(x) || are_words => {
                let word = self.require_unsigned(x.id);
                let shifted = self.with_word(Arithmetic::ShiftRight, word, count as i64);
                Some(self.integer_of_word(shifted, count >= 2))
            }
            (Intrinsic::ShiftRight, None) if are_words && y.kinds == FIXNUM => {
                let (word, count) = (self.require_unsigned(x.id), self.shift_count(y));
                let shifted = self.binary(Arithmetic::ShiftRight, word, count);
                Some(self.integer_of_word(shifted, false))
            }
            (Intrinsic::Divide | Intrinsic::Modulo, _) if are_words => Some(self.divide_words(intrinsic, x, y)),
            _ if are_words => self.compare_words(intrinsic, x, y),
            _ => None,
        }
    }

    fn constant_power(&mut self, base: i128, exponent: u32) -> Option<Id> {
        let power = base.checked_pow(exponent)?;
        self.short_constant(power).or_else(|| {
            let (one, count) = (self.fixnum_operand(1), self.fixnum_operand(exponent.into()));
            if base == 2 { self.exact_shift(one, count) } else { None }
        })
    }

    /// A fixnum, or an unsigned word.
    fn short_constant(&mut self, number: i128) -> Option<Id> {
        if let Some(small) = i64::try_from(number).ok().and_then(Value::try_fixnum) {
            return Some(self.constant(small));
        }
        let word = self.word(u64::try_from(number).ok()?);
        Some(self.integer_of_word(word, false))
    }

    fn integer_of_word(&mut self, word: Id, is_fixnum: bool) -> Id {
        if is_fixnum { self.tag(word) } else { self.new_virtual(Form::Unsigned, vec![word]) }
    }

    fn is_unsigned(&self, operand: Operand) -> bool {
        matches!(self.form_of(operand.id), Some((Form::Unsigned, _)))
            || self.integer_constant(operand.id).is_some_and(|number| u64::try_from(number).is_ok())
    }

    fn folded(&mut self, operation: IntegerOp, x: Operand, y: Operand) -> Option<Id> {
        self.short_constant(operation.apply_wide(self.integer_constant(x.id)?, self.integer_constant(y.id)?)?)
    }

    fn exact_operation(&mut self, intrinsic: Intrinsic, x: Operand, y: Operand) -> Option<Id> {
        let (operation, on_words) = operation_of(intrinsic)?;
        if let Some(folded) = self.folded(operation, x, y) {
            return Some(folded);
        }
        let (x_bits, y_bits) = (x.bits()?, y.bits()?);
        let bits = if operation == IntegerOp::Multiply { x_bits + y_bits } else { x_bits.max(y_bits) + 1 };
        if bits > MOST_BITS {
            return None;
        }
        let (left, right) = (self.low_word(x), self.low_word(y));
        let low = self.binary(on_words, left, right);
        if !operation.may_overflow() && self.is_unsigned(x) && self.is_unsigned(y) {
            return Some(self.integer_of_word(low, false));
        }
        Some(self.new_virtual(Form::Exact { operation, bits }, vec![low, x.id, y.id]))
    }

    fn exact_shift(&mut self, x: Operand, count: Operand) -> Option<Id> {
        let operation = IntegerOp::ShiftLeft;
        let longest = match self.integer_constant(count.id) {
            Some(count @ 0..=128) => count as u16,
            None if count.kinds == FIXNUM && !self.is_careful() => 63,
            _ => return None,
        };
        if let Some(folded) = self.folded(operation, x, count) {
            return Some(folded);
        }
        let bits = Some(x.bits()? + longest).filter(|&bits| bits <= MOST_BITS)?;
        let word = self.low_word(x);
        let low = if longest >= 64 {
            self.word(0)
        } else {
            let count = self.shift_count(count);
            self.binary(Arithmetic::ShiftLeft, word, count)
        };
        Some(self.new_virtual(Form::Exact { operation, bits }, vec![low, x.id, count.id]))
    }

    fn shift_count(&mut self, count: Operand) -> Id {
        let count = self.with_real_integer(count.id);
        self.require_key(count, ClassKey::FIXNUM);
        self.require_between(count, 0, 63);
        self.untag(count)
    }

    /// `x & y`, where one of them is an unsigned word.
    fn masked(&mut self, x: Operand, y: Operand) -> Option<Id> {
        let (number, mask) = if self.is_unsigned(x) && !self.is_unsigned(y) { (y, x) } else { (x, y) };
        let is_likely = mask.has_fitted_word() && self.integer_constant(mask.id).is_none() && !self.is_careful();
        if !self.is_unsigned(mask) && !is_likely {
            return None;
        }
        if mask.kinds == FIXNUM {
            self.require_key(mask.id, ClassKey::FIXNUM);
        }
        let (low, bits) = (self.low_word(number), self.require_unsigned(mask.id));
        let result = self.binary(Arithmetic::And, low, bits);
        Some(self.integer_of_word(result, mask.kinds == FIXNUM))
    }

    fn divide_words(&mut self, intrinsic: Intrinsic, x: Operand, y: Operand) -> Id {
        if y.kinds == FIXNUM {
            self.require_key(y.id, ClassKey::FIXNUM);
        }
        let (dividend, divisor, zero) = (self.require_unsigned(x.id), self.require_unsigned(y.id), self.word(0));
        self.require_order(Relation::Below, zero, divisor);
        let wants_rest = intrinsic == Intrinsic::Modulo;
        let operation = if wants_rest { Arithmetic::UnsignedRemainder } else { Arithmetic::UnsignedDivide };
        let result = self.binary(operation, dividend, divisor);
        self.integer_of_word(result, wants_rest && y.kinds == FIXNUM)
    }

    fn compare_words(&mut self, intrinsic: Intrinsic, x: Operand, y: Operand) -> Option<Id> {
        let (relation, low, high, is_negated) = match intrinsic {
            Intrinsic::Equal => (Relation::Equal, x, y, false),
            Intrinsic::Less => (Relation::Below, x, y, false),
            Intrinsic::Greater => (Relation::Below, y, x, false),
            Intrinsic::GreaterOrEqual => (Relation::Below, x, y, true),
            Intrinsic::LessOrEqual => (Relation::Below, y, x, true),
            _ => return None,
        };
        let (low, high) = (self.require_unsigned(low.id), self.require_unsigned(high.id));
        let test = self.compare(relation, low, high);
        Some(if is_negated { self.not(test) } else { test })
    }

    /// Checks that the operand is of the kinds that it has been.
    fn low_word(&mut self, Operand { id, kinds, .. }: Operand) -> Id {
        if let Some(number) = self.integer_constant(id) {
            return self.word(number as u64);
        }
        if let Some((_, &[low, ..])) = self.form_of(id) {
            return low;
        }
        let id = self.resolve(id);
        if kinds == FIXNUM {
            self.require_key(id, ClassKey::FIXNUM);
            return self.untag(id);
        }
        let is_fixnum = self.is_kind(id, types::FIXNUM);
        self.choose(is_fixnum, |this| this.untag(id), |this| this.word_of_bignum(id, kinds & HUGE == 0))
    }

    fn word_of_bignum(&mut self, id: Id, must_be_all: bool) -> Id {
        self.require_key(id, ClassKey::BIGNUM);
        if must_be_all {
            let fits = self.test(Op::LacksFlags(bignum::EXCEEDS_WORD), id);
            self.check(fits, Reason::Class);
        }
        self.fixed_word(id, bignum::LOW_WORD_OFFSET)
    }

    /// Checks that it is an Integer from 0 to 2**64 - 1, and gives that as a word.
    fn require_unsigned(&mut self, id: Id) -> Id {
        if let Some(number) = self.integer_constant(id) {
            let fits = self.boolean(u64::try_from(number).is_ok());
            self.check(fits, Reason::Operand);
            return self.word(number as u64);
        }
        match self.form_of(id) {
            Some((Form::Unsigned, &[word])) => return word,
            Some((Form::Exact { operation, .. }, &[low, x, y])) => {
                self.require_unsigned_result(operation, [x, y], low);
                return low;
            }
            _ => {}
        }
        let id = self.resolve(id);
        let is_fixnum = self.is_kind(id, types::FIXNUM);
        let natural = |this: &mut Self| {
            this.require_between(id, 0, Value::MAX_FIXNUM);
            this.untag(id)
        };
        self.choose(is_fixnum, natural, |this| this.word_of_bignum(id, true))
    }

    /// Checks that the operands are unsigned words, and that `low` has lost nothing of the result.
    fn require_unsigned_result(&mut self, operation: IntegerOp, operands: [Id; 2], low: Id) {
        let [x, y] = operands.map(|id| self.require_unsigned(id));
        let is_cut = match operation {
            IntegerOp::Add => self.compare(Relation::Below, low, x),
            IntegerOp::Subtract => self.compare(Relation::Below, x, y),
            IntegerOp::Multiply => {
                let (zero, high) = (self.word(0), self.binary(Arithmetic::MultiplyHigh, x, y));
                self.compare(Relation::Below, zero, high)
            }
            // A count of 64 or more has left zero, which shifts back to zero.
            IntegerOp::ShiftLeft => {
                let back = self.binary(Arithmetic::ShiftRight, low, y);
                self.compare(Relation::Below, back, x)
            }
            _ => return,
        };
        let is_whole = self.not(is_cut);
        self.check(is_whole, Reason::Operand);
    }
}
