//! Array and String.

use lazuli_interp::builtin::Intrinsic;
use lazuli_interp::call::site::argument::{FIXNUM, RANGE, STRING};
use lazuli_interp::heap::{ClassKey, Header, array, string};
use lazuli_interp::{Encoding, Kind, Validity, Value};

use super::{ANYTHING, Operands, Specialization, with};
use crate::build::state::Memory;
use crate::build::types::{self, Type};
use crate::build::{Builder, DEAD};
use crate::ir::{Arithmetic, Id, Op, Relation, Rep, Width};
use crate::runtime::{Function, function};
use crate::unit::Reason;

/// An element's address is made from its tagged index, and is this far past the element.
const ELEMENT_OFFSET: i32 = -4;
/// A virtual Array up to this length is indexed by comparisons, as in `[a, b].max`.
const MAX_SELECTED: usize = 4;

const QUICKLY_SCANNED_BYTES: i64 = 2048;

impl<'b> Builder<'b> {
    pub(super) fn collection_intrinsic<'a>(
        &mut self,
        intrinsic: Intrinsic,
        operands: &Operands,
    ) -> Option<Specialization<'a, 'b>> {
        match operands.key.kind() {
            Kind::Array => self.array_intrinsic(intrinsic, operands),
            Kind::String => self.string_intrinsic(intrinsic, operands),
            Kind::Hash => self.hash_intrinsic(intrinsic, operands),
            _ => None,
        }
    }

    fn array_intrinsic<'a>(&self, intrinsic: Intrinsic, operands: &Operands) -> Option<Specialization<'a, 'b>> {
        let (array, may_miss) = (operands.this, operands.is_unusual || self.is_careful());
        match (intrinsic, operands.values) {
            (Intrinsic::ArraySize, []) => with([0; 2], move |it| it.array_length(array)),
            (Intrinsic::ArrayIsEmpty, []) => with([0; 2], move |it| {
                let (length, zero) = (it.array_length(array), it.fixnum(0));
                it.compare(Relation::Equal, length, zero)
            }),
            (Intrinsic::ArrayFirst | Intrinsic::ArrayLast, []) => with([0; 2], move |it| {
                let index = it.fixnum(if intrinsic == Intrinsic::ArrayFirst { 0 } else { -1 });
                it.array_at(array, index, may_miss)
            }),
            (Intrinsic::ArrayAt, &[index]) => with([FIXNUM, 0], move |it| it.array_at(array, index, may_miss)),
            (Intrinsic::ArraySet, &[index, value]) => {
                with([FIXNUM, ANYTHING], move |it| it.array_set(array, index, value))
            }
            (Intrinsic::ArrayPush, &[value]) => with([ANYTHING; 2], move |it| {
                it.append_to_virtual(array, &[value]).unwrap_or_else(|| it.array_push(array, value))
            }),
            (Intrinsic::ArrayShift, []) => with([0; 2], move |it| it.edit_array(function!(array_shift), array, None)),
            (Intrinsic::ArrayClear, []) => {
                with([0; 2], move |it| (it.edit_array(function!(array_clear), array, None), array).1)
            }
            (Intrinsic::ArrayUnshift, &[value]) => {
                with([ANYTHING; 2], move |it| (it.edit_array(function!(array_unshift), array, Some(value)), array).1)
            }
            (Intrinsic::ArrayPop, []) => with([0; 2], move |it| it.array_pop(array)),
            _ => None,
        }
    }

    pub(in crate::build) fn array_length(&mut self, array: Id) -> Id {
        let frozen = self.constant_of(array).filter(|it| it.is_frozen()).and_then(Value::as_array).map(|it| it.len());
        if let Some(length) = self.form_of(array).map(|(_, elements)| elements.len()).or(frozen) {
            return self.fixnum(length as i64);
        }
        let length = self.load(Memory::ArrayLength, Width::Half, Rep::Word, self.resolve(array), array::LEN_OFFSET);
        self.tag(length, Type::range(0, u32::MAX))
    }

    fn element_address(&mut self, array: Id, index: Id) -> Id {
        let start = self.load(Memory::ArrayStorage, Width::Word, Rep::Word, array, array::START_OFFSET);
        let offset = self.with_word(Arithmetic::ShiftLeft, index, 2);
        self.binary(Arithmetic::Add, Rep::Word, start, offset)
    }

    /// The element at a fixed index, or nil.
    pub(in crate::build) fn element(&mut self, array: Id, index: usize) -> Id {
        let index = self.fixnum(index as i64);
        self.array_at(array, index, self.is_careful() || !self.skips_unseen())
    }

    /// An index from the start, and whether it is inside `length`. With `may_be_negative` false, a negative one is outside.
    fn position(&mut self, index: Id, length: Id, may_be_negative: bool) -> (Id, Id) {
        let (zero, known) = (self.fixnum(0), self.type_of(index));
        let from_end = |this: &mut Self| this.integer_operator(Intrinsic::Add, length, index);
        let index = if known.most < 0 {
            from_end(self)
        } else if may_be_negative {
            let is_negative = self.compare(Relation::Less, index, zero);
            self.choose(is_negative, from_end, |_| index)
        } else {
            index
        };
        // A loop's own condition is often the signed form of this test.
        let relation = if self.type_of(index).least >= 0 { Relation::Less } else { Relation::Below };
        (index, self.compare(relation, index, length))
    }

    /// `read` at a position that is inside. Outside gives nil if `may_miss`, and fails a check otherwise.
    fn read_inside(&mut self, index: Id, length: Id, may_miss: bool, read: impl FnOnce(&mut Self, Id) -> Id) -> Id {
        let (index, is_inside) = self.position(index, length, may_miss);
        if may_miss {
            return self.choose(is_inside, |this| read(this, index), |this| this.constant(Value::NIL));
        }
        self.check(is_inside, Reason::Index);
        read(self, index)
    }

    fn array_at(&mut self, array: Id, index: Id, may_miss: bool) -> Id {
        self.require_key(index, ClassKey::FIXNUM);
        let at = self.constant_of(index).and_then(Value::as_fixnum);
        if let Some((elements, at)) = self.elements_of(array).zip(at) {
            let at = if at < 0 { at + elements.len() as i64 } else { at };
            return elements.get(at as usize).copied().unwrap_or_else(|| self.constant(Value::NIL));
        }
        if let Some((frozen, at)) =
            self.constant_of(array).filter(|it| it.is_frozen()).and_then(Value::as_array).zip(at)
        {
            return self.constant(frozen.at(at));
        }
        let is_flat = |elements: &Vec<Id>| elements.iter().all(|&it| self.form_of(it).is_none());
        if let Some(elements) =
            self.elements_of(array).filter(|it| (1..=MAX_SELECTED).contains(&it.len()) && is_flat(it))
        {
            let length = self.fixnum(elements.len() as i64);
            return self.read_inside(index, length, may_miss, |this, index| this.select_element(&elements, index));
        }
        let array = self.tagged(array);
        let length = self.array_length(array);
        self.read_inside(index, length, may_miss, |this, index| {
            let address = this.element_address(array, index);
            this.load(Memory::Element, Width::Word, Rep::Tagged, address, ELEMENT_OFFSET)
        })
    }

    fn select_element(&mut self, elements: &[Id], index: Id) -> Id {
        let known = elements.iter().map(|&it| self.type_of(it)).reduce(Type::union).unwrap_or(Type::ANY);
        let rep = Self::rep_for(known);
        // The chosen Float must be the same object as the element.
        let elements: Vec<_> = elements.iter().map(|&element| self.identified(element)).collect();
        let first = self.in_rep(elements[0], rep);
        (1..).zip(&elements[1..]).fold(first, |earlier, (at, &element)| {
            let (at, element) = (self.fixnum(at), self.in_rep(element, rep));
            let is_there = self.compare(Relation::Equal, index, at);
            let chosen = self.emit(Op::Select, rep, &[is_there, element, earlier]);
            self.typed(chosen, known)
        })
    }

    /// An operation at the front or on the whole, which makes no call of Ruby.
    fn edit_array(&mut self, function: Function, array: Id, value: Option<Id>) -> Id {
        let arguments: Vec<_> = [array].into_iter().chain(value).map(|id| self.tagged(id)).collect();
        self.require_no_flags(arguments[0], Header::FROZEN);
        let result = self.call_leaf(function, &arguments);
        self.changed(|memory| matches!(memory, Memory::ArrayLength | Memory::ArrayStorage | Memory::Element));
        result
    }

    fn array_set(&mut self, array: Id, index: Id, value: Id) -> Id {
        self.require_key(index, ClassKey::FIXNUM);
        let at = self.constant_of(index).and_then(Value::as_fixnum);
        if at.is_some_and(|at| self.set_field(array, at as usize, value)) {
            return value;
        }
        let array = self.tagged(array);
        self.require_writable(array);
        let length = self.array_length(array);
        let (index, is_inside) = self.position(index, length, self.is_careful());
        self.check(is_inside, Reason::Index);
        let address = self.element_address(array, index);
        self.store_value(Memory::Element, array, address, ELEMENT_OFFSET, value);
        value
    }

    /// A place that has met a shared Array takes its buffer over, and stays as fast otherwise.
    fn require_writable(&mut self, array: Id) {
        if !self.is_careful() {
            return self.require_no_flags(array, Header::FROZEN | Header::SHARED);
        }
        self.require_no_flags(array, Header::FROZEN);
        let flags = self.load(Memory::Flags, Width::Half, Rep::Word, array, 0);
        let is_own = self.lacks_bits(flags, Header::SHARED);
        self.move_buffer_unless(is_own, function!(array_unshare), array);
    }

    /// Rarely calls `function`, which may give the Array another buffer.
    fn move_buffer_unless(&mut self, test: Id, function: Function, array: Id) {
        let rare = self.branch(test, true);
        let usual = std::mem::replace(&mut self.state, rare);
        self.call_leaf(function, &[array]);
        self.changed(|memory| matches!(memory, Memory::ArrayStorage | Memory::Element));
        self.join_with(DEAD, vec![(usual, DEAD)]);
    }

    fn array_push(&mut self, array: Id, value: Id) -> Id {
        let (array, value) =
            (self.tagged(array), if self.form_of(value).is_some() { self.tagged(value) } else { value });
        self.require_no_flags(array, Header::FROZEN);
        let index = self.array_length(array);
        let (length, capacity) =
            (self.untag(index), self.load(Memory::ArrayStorage, Width::Half, Rep::Word, array, array::CAPACITY_OFFSET));
        let has_room = self.compare(Relation::Less, length, capacity);
        self.move_buffer_unless(has_room, function!(array_grow), array);
        let (address, longer) = (self.element_address(array, index), self.with_word(Arithmetic::Add, length, 1));
        self.store(Memory::ArrayLength, Width::Half, array, array::LEN_OFFSET, longer);
        self.store_value(Memory::Element, array, address, ELEMENT_OFFSET, value);
        array
    }

    fn array_pop(&mut self, array: Id) -> Id {
        let array = self.tagged(array);
        self.require_no_flags(array, Header::FROZEN);
        let (length, last) = (self.array_length(array), self.fixnum(-1));
        self.read_inside(last, length, true, |this, index| {
            let (address, shorter) = (this.element_address(array, index), this.untag(index));
            this.store(Memory::ArrayLength, Width::Half, array, array::LEN_OFFSET, shorter);
            let last = this.load(Memory::Element, Width::Word, Rep::Tagged, address, ELEMENT_OFFSET);
            let phase = this.with_word(Arithmetic::And, shorter, array::TRIM_PERIOD as i64 - 1);
            let is_due = this.equals_word(phase, array::TRIM_PHASE);
            let can_wait = this.not(is_due);
            this.move_buffer_unless(can_wait, function!(array_trim), array);
            last
        })
    }

    fn string_intrinsic<'a>(&mut self, intrinsic: Intrinsic, operands: &Operands) -> Option<Specialization<'a, 'b>> {
        use Intrinsic::{
            ByteSize, ByteSlice, GetByte, SetByte, StringAppend, StringAt, StringEqual, StringIsEmpty, StringSize,
        };
        let text = match intrinsic {
            ByteSize | StringSize | StringIsEmpty | GetByte | ByteSlice | StringAt | StringEqual => {
                self.for_reading(operands.this)
            }
            SetByte | StringAppend => self.tagged(operands.this),
            _ => return None,
        };
        let may_miss = self.is_careful();
        match (intrinsic, operands.values) {
            (ByteSize, []) => with([0; 2], move |it| it.byte_size(text)),
            (StringSize, []) => with([0; 2], move |it| {
                let validity = it.emit(Op::Load(Width::Byte, string::VALIDITY_OFFSET), Rep::Word, &[text]);
                let is_ascii = it.equals_word(validity, Validity::Ascii as u8);
                it.check(is_ascii, Reason::Operand);
                it.byte_size(text)
            }),
            (StringIsEmpty, []) => with([0; 2], move |it| {
                let (size, zero) = (it.byte_size(text), it.fixnum(0));
                it.compare(Relation::Equal, size, zero)
            }),
            (GetByte, &[index]) => with([FIXNUM, 0], move |it| it.get_byte(text, index, may_miss)),
            (SetByte, &[index, byte]) => with([FIXNUM; 2], move |it| it.set_byte(text, index, byte)),
            (ByteSlice, &[range]) if operands.kinds[0] == RANGE => with([RANGE, 0], move |it| {
                it.require_key(range, ClassKey::RANGE);
                let fields = [(0, "begin"), (1, "end"), (2, "excl")].map(|(index, name)| it.field(range, index, name));
                let [begin, end, excludes_end] = fields.map(|field| it.tagged(field));
                let part = it.call_quick(function!(byte_range), &[text, begin, end, excludes_end]);
                it.forget_sharing();
                part
            }),
            (ByteSlice | StringAt, &[index]) => with([FIXNUM, 0], move |it| {
                let function = if intrinsic == StringAt { function!(character_at) } else { function!(byte_at) };
                it.slice(function, text, &[index])
            }),
            (ByteSlice, &[start, count]) => {
                with([FIXNUM; 2], move |it| it.slice(function!(byte_slice), text, &[start, count]))
            }
            (StringEqual, &[other]) => with([STRING, 0], move |it| {
                it.require_key(other, ClassKey::STRING);
                let other = it.for_reading(other);
                let result = it.call_leaf(function!(strings_equal), &[text, other]);
                it.typed(result, Type::BOOL)
            }),
            (StringAppend, &[value]) => with([STRING | FIXNUM, 0], move |it| {
                let value = it.for_reading(value);
                it.call_quick(function!(string_append), &[text, value]);
                it.changed(|memory| matches!(memory, Memory::String | Memory::Flags));
                text
            }),
            _ => None,
        }
    }

    /// Taking a part or a copy of a string may make its buffer shared. Doing so again would be harmless.
    pub(in crate::build) fn forget_sharing(&mut self) {
        self.state.computed.retain(|_, (_, memory)| *memory != Memory::Flags);
    }

    fn slice(&mut self, function: Function, text: Id, numbers: &[Id]) -> Id {
        numbers.iter().for_each(|&number| self.require_key(number, ClassKey::FIXNUM));
        let arguments: Vec<_> = std::iter::once(text).chain(numbers.iter().map(|&number| self.untag(number))).collect();
        let (part, string) = (self.call_quick(function, &arguments), self.type_for(ClassKey::STRING));
        self.forget_sharing();
        self.narrow(part, Type { kinds: types::CELL | types::NIL, ..string });
        part
    }

    fn byte_size(&mut self, text: Id) -> Id {
        let size = self.load(Memory::String, Width::Word, Rep::Word, text, string::LEN_OFFSET);
        self.tag(size, Type::range(0, 1i64 << 48))
    }

    fn byte_address(&mut self, text: Id, index: Id) -> Id {
        let (start, offset) =
            (self.load(Memory::String, Width::Word, Rep::Word, text, string::START_OFFSET), self.untag(index));
        self.binary(Arithmetic::Add, Rep::Word, start, offset)
    }

    fn get_byte(&mut self, text: Id, index: Id, may_miss: bool) -> Id {
        self.require_key(index, ClassKey::FIXNUM);
        let size = self.byte_size(text);
        self.read_inside(index, size, may_miss, |this, index| {
            let address = this.byte_address(text, index);
            let byte = this.emit(Op::Load(Width::Byte, 0), Rep::Word, &[address]);
            this.tag(byte, Type::range(0, 255))
        })
    }

    /// ASCII in place of ASCII changes no validity. A short String forgets it anyway, so that further writes test one byte.
    fn update_validity(&mut self, text: Id, size: Id, address: Id, byte: Id) {
        let read = |this: &mut Self, base, offset| this.emit(Op::Load(Width::Byte, offset), Rep::Word, &[base]);
        let validity = read(self, text, string::VALIDITY_OFFSET);
        let is_unknown = self.equals_word(validity, Validity::Unknown as u8);
        let known = self.branch(is_unknown, true);
        let unknown = std::mem::replace(&mut self.state, known);

        // Each of these is zero if the validity can stay. In other encodings, such a byte may be part of a character.
        let (old, encoding) = (read(self, address, 0), read(self, text, string::ENCODING_OFFSET));
        let both = self.binary(Arithmetic::Or, Rep::Word, old, byte);
        let high_bit = self.with_word(Arithmetic::And, both, 0x80);
        let not_ascii = self.with_word(Arithmetic::Xor, validity, Validity::Ascii as i64);
        let not_utf8 = self.with_word(Arithmetic::Xor, encoding, Encoding::UTF_8.index() as i64);
        let neither = self.binary(Arithmetic::Min, Rep::Word, not_ascii, not_utf8);
        let obstacles = self.binary(Arithmetic::Or, Rep::Word, high_bit, neither);

        let (limit, forgotten) =
            (self.constant(Value::fixnum(QUICKLY_SCANNED_BYTES)), self.word(Validity::Unknown as u8));
        let (can_stay, is_long) = (self.equals_word(obstacles, 0), self.compare(Relation::Less, limit, size));
        let if_long = self.emit(Op::Select, Rep::Word, &[can_stay, validity, forgotten]);
        let updated = self.emit(Op::Select, Rep::Word, &[is_long, if_long, forgotten]);
        self.initialize(Width::Byte, text, string::VALIDITY_OFFSET, updated);
        self.join_with(DEAD, vec![(unknown, DEAD)]);
    }

    fn set_byte(&mut self, text: Id, index: Id, byte: Id) -> Id {
        [index, byte].into_iter().for_each(|number| self.require_key(number, ClassKey::FIXNUM));
        self.require_no_flags(text, Header::FROZEN | Header::SHARED | string::CHILLED);
        let size = self.byte_size(text);
        let (index, is_inside) = self.position(index, size, self.is_careful());
        self.check(is_inside, Reason::Index);
        let (address, word) = (self.byte_address(text, index), self.untag(byte));
        self.update_validity(text, size, address, word);
        self.initialize(Width::Byte, address, 0, word);
        self.changed(|_| false);
        byte
    }
}
