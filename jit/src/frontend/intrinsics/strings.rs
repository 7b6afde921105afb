//! The size and the bytes of a String.

use lazuli_interp::abi::argument::FIXNUM;
use lazuli_interp::abi::{ClassKey, Encoding, Header, Intrinsic, Parameter, Validity, Value, string};

use super::{Operands, Specialization, with};
use crate::frontend::{Builder, DEAD};
use crate::hir::frame_state::Reason;
use crate::hir::{Arithmetic, Field, Id, Op, Relation, Rep, Width};

const QUICKLY_SCANNED_BYTES: i64 = 2048;

impl<'b> Builder<'b> {
    pub(super) fn string_intrinsic<'a>(
        &mut self,
        intrinsic: Intrinsic,
        operands: &Operands,
    ) -> Option<Specialization<'a, 'b>> {
        use Intrinsic::{ByteSize, GetByte, SetByte, StringIsEmpty, StringSize};
        let text = match intrinsic {
            ByteSize | StringSize | StringIsEmpty | GetByte => self.for_reading(operands.this),
            SetByte => self.tagged(operands.this),
            Intrinsic::StringAppend => return self.append_intrinsic(operands),
            _ => return None,
        };
        let may_miss = self.is_careful();
        match (intrinsic, operands.values) {
            (ByteSize, []) => with([0; 2], move |it| it.byte_size(text)),
            (StringSize, []) => with([0; 2], move |it| {
                let validity = it.get_word(Field::Raw(Width::I8, string::VALIDITY_OFFSET), text);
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
            _ => None,
        }
    }

    fn append_intrinsic<'a>(&self, operands: &Operands) -> Option<Specialization<'a, 'b>> {
        let is_code = operands.kinds[0] == FIXNUM && !self.request.is_quick() && !self.state.is_cold;
        let (&[code], true) = (operands.values, is_code) else { return self.fast_path(operands) };
        let path = operands.builtin.fast_paths.iter().find(|path| matches!(path.parameters, [Parameter::Integer]))?;
        let (text, key) = (operands.this, operands.key);
        with([FIXNUM, 0], move |it| it.append_byte(text, code, |it| it.call_fast_path(path, key, text, &[code])))
    }

    /// Any byte for a binary String, and ASCII for one in UTF-8 or US-ASCII, where there is room.
    fn append_byte(&mut self, text: Id, code: Id, otherwise: impl FnOnce(&mut Self) -> Id) -> Id {
        self.require_key(code, ClassKey::FIXNUM);
        let (text, byte) = (self.tagged(text), self.untag(code));
        self.require_no_flags(text, Header::FROZEN | string::CHILLED);
        let (len, room) = (
            self.get_word(Field::StringLength, text),
            self.get_word(Field::Raw(Width::I32, string::ROOM_OFFSET), text),
        );
        let encoding = self.get_word(Field::Raw(Width::I8, string::ENCODING_OFFSET), text);

        // The codes end at 0x100 for the first encoding, at 0x80 for the next two, and at zero for the others.
        const _: () =
            assert!(Encoding::BINARY.index() == 0 && Encoding::UTF_8.index() + Encoding::US_ASCII.index() == 3);
        let [none, ascii, bytes, others] = [0, 0x80, 0x100, 3].map(|number| self.word(number));
        let (is_binary, is_common) = (self.equals_word(encoding, 0), self.compare(Relation::Below, encoding, others));
        let has_room = self.compare(Relation::Below, len, room);
        let end = self.emit(Op::Select, Rep::Word, &[is_binary, bytes, ascii]);
        let end = self.emit(Op::Select, Rep::Word, &[is_common, end, none]);
        let end = self.emit(Op::Select, Rep::Word, &[has_room, end, none]);
        let fits = self.compare(Relation::Below, byte, end);

        let store = |this: &mut Self| {
            let field = Field::Raw(Width::I8, string::VALIDITY_OFFSET);
            let (before, valid) = (this.get_word(field, text), this.word(Validity::Valid as u8));
            let is_ascii = this.compare(Relation::Below, byte, ascii);
            let after = this.emit(Op::Select, Rep::Word, &[is_ascii, before, valid]);
            let (start, longer) = (this.get_word(Field::StringStart, text), this.with_word(Arithmetic::Add, len, 1));
            this.set(Field::Byte, &[start, len], byte);
            this.set(Field::StringLength, &[text], longer);
            this.set(field, &[text], after);
            text
        };
        self.choose_usually(fits, store, otherwise);
        text
    }

    fn byte_size(&mut self, text: Id) -> Id {
        let size = self.get_word(Field::StringLength, text);
        self.tag(size)
    }

    fn byte_place(&mut self, text: Id, index: Id) -> [Id; 2] {
        [self.get_word(Field::StringStart, text), self.untag(index)]
    }

    fn get_byte(&mut self, text: Id, index: Id, may_miss: bool) -> Id {
        self.require_key(index, ClassKey::FIXNUM);
        let size = self.byte_size(text);
        self.read_inside(index, size, may_miss, |this, index| {
            let place = this.byte_place(text, index);
            let byte = this.emit(Op::Get(Field::Byte), Rep::Word, &place);
            this.tag(byte)
        })
    }

    /// ASCII in place of ASCII changes no validity. A short String forgets it anyway, so that further writes test one byte.
    fn update_validity(&mut self, text: Id, size: Id, place: [Id; 2], byte: Id) {
        let read = |this: &mut Self, base, offset| this.get_word(Field::Raw(Width::I8, offset), base);
        let validity = read(self, text, string::VALIDITY_OFFSET);
        let is_unknown = self.equals_word(validity, Validity::Unknown as u8);
        let known = self.branch(is_unknown, true);
        let unknown = std::mem::replace(&mut self.state, known);

        // Each of these is zero if the validity can stay. In other encodings, such a byte may be part of a character.
        let (old, encoding) =
            (self.emit(Op::Get(Field::Byte), Rep::Word, &place), read(self, text, string::ENCODING_OFFSET));
        let both = self.binary(Arithmetic::Or, old, byte);
        let high_bit = self.with_word(Arithmetic::And, both, 0x80);
        let not_ascii = self.with_word(Arithmetic::Xor, validity, Validity::Ascii as i64);
        let not_utf8 = self.with_word(Arithmetic::Xor, encoding, Encoding::UTF_8.index() as i64);
        let neither = self.binary(Arithmetic::Min, not_ascii, not_utf8);
        let obstacles = self.binary(Arithmetic::Or, high_bit, neither);

        let (limit, forgotten) =
            (self.constant(Value::fixnum(QUICKLY_SCANNED_BYTES)), self.word(Validity::Unknown as u8));
        let (can_stay, is_long) = (self.equals_word(obstacles, 0), self.compare(Relation::Less, limit, size));
        let if_long = self.emit(Op::Select, Rep::Word, &[can_stay, validity, forgotten]);
        let updated = self.emit(Op::Select, Rep::Word, &[is_long, if_long, forgotten]);
        self.set(Field::Raw(Width::I8, string::VALIDITY_OFFSET), &[text], updated);
        self.join_with(DEAD, vec![(unknown, DEAD)]);
    }

    fn set_byte(&mut self, text: Id, index: Id, byte: Id) -> Id {
        [index, byte].into_iter().for_each(|number| self.require_key(number, ClassKey::FIXNUM));
        self.require_no_flags(text, Header::FROZEN | Header::SHARED | string::CHILLED);
        let size = self.byte_size(text);
        let (index, is_inside) = self.position(index, size, self.is_careful());
        self.check(is_inside, Reason::Index);
        let (place, word) = (self.byte_place(text, index), self.untag(byte));
        self.update_validity(text, size, place, word);
        self.set(Field::Byte, &place, word);
        byte
    }
}
