//! What is known of a value: which kinds it may be of, and its class.

use lazuli_interp::abi::{ClassKey, Value};

use super::{Op, Rep};

pub const FIXNUM: u8 = 1;
pub const FLOAT: u8 = 2;
pub const NIL: u8 = 4;
pub const TRUE: u8 = 8;
pub const FALSE: u8 = 16;
pub const SYMBOL: u8 = 32;
pub const UNSET: u8 = 64;
/// On the heap, and not a Float.
pub const CELL: u8 = 128;

pub const NAMES: [&str; 8] = ["Integer", "Float", "nil", "true", "false", "Symbol", "unset", "cell"];

const KEYS: [(u8, ClassKey); 6] = [
    (FIXNUM, ClassKey::FIXNUM),
    (FLOAT, ClassKey::FLOAT),
    (NIL, ClassKey::NIL),
    (TRUE, ClassKey::TRUE),
    (FALSE, ClassKey::FALSE),
    (SYMBOL, ClassKey::SYMBOL),
];

pub fn kind_of(key: ClassKey) -> u8 {
    KEYS.iter().find(|(_, known)| *known == key).map_or(CELL, |&(kind, _)| kind)
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Type {
    pub kinds: u8,
    /// Its key if it is a cell, where that can never change.
    pub cell_key: Option<ClassKey>,
}

impl Type {
    pub const ANY: Type = Type::of_kinds(!0);
    /// Any value that Ruby code can hold.
    pub const VALUE: Type = Type::of_kinds(!UNSET);
    pub const BOOL: Type = Type::of_kinds(TRUE | FALSE);
    pub const INTEGER: Type = Type::of_kinds(FIXNUM);

    pub const fn of_kinds(kinds: u8) -> Type {
        Type { kinds, cell_key: None }
    }

    pub fn of_truth(truth: bool) -> Type {
        Type::of_kinds(if truth { TRUE } else { FALSE })
    }

    /// All that a representation can hold.
    pub fn of_rep(rep: Rep) -> Type {
        match rep {
            Rep::Tagged => Type::VALUE,
            Rep::Float => Type::of_kinds(FLOAT),
            Rep::Bool => Type::BOOL,
            Rep::Word | Rep::None => Type::ANY,
        }
    }

    pub fn is(self, kinds: u8) -> bool {
        self.kinds & !kinds == 0
    }

    pub fn may_be(self, kinds: u8) -> bool {
        self.kinds & kinds != 0
    }

    pub fn key(self) -> Option<ClassKey> {
        KEYS.iter()
            .find(|(kind, _)| *kind == self.kinds)
            .map(|&(_, key)| key)
            .or(self.cell_key.filter(|_| self.kinds == CELL))
    }

    pub fn may_have(self, key: ClassKey) -> bool {
        self.may_be(kind_of(key)) && (kind_of(key) != CELL || self.cell_key.is_none_or(|own| own == key))
    }

    /// The one value of this type.
    pub fn only_value(self) -> Option<Value> {
        match self.kinds {
            NIL => Some(Value::NIL),
            TRUE => Some(Value::TRUE),
            FALSE => Some(Value::FALSE),
            UNSET => Some(Value::UNSET),
            _ => None,
        }
    }

    pub fn union(self, other: Type) -> Type {
        let cell_key = match (self.may_be(CELL), other.may_be(CELL)) {
            (true, true) => self.cell_key.filter(|_| self.cell_key == other.cell_key),
            (true, false) => self.cell_key,
            (false, true) => other.cell_key,
            (false, false) => None,
        };
        Type { kinds: self.kinds | other.kinds, cell_key }
    }

    pub fn intersection(self, other: Type) -> Type {
        Type { kinds: self.kinds & other.kinds, cell_key: self.cell_key.or(other.cell_key) }
    }

    pub fn includes(self, other: Type) -> bool {
        self.union(other) == self.union(self)
    }

    /// The answer of a test of a value of this type, if the type decides it.
    pub fn decides(self, test: Op) -> Option<bool> {
        match test {
            Op::IsKind(kinds) if self.is(kinds) => Some(true),
            Op::IsKind(kinds) if !self.may_be(kinds) => Some(false),
            Op::IsCell if self.is(CELL) => Some(true),
            Op::IsCell if !self.may_be(CELL | FLOAT) => Some(false),
            Op::HasClass { key, .. } if !self.may_have(key) => Some(false),
            Op::HasClass { key, .. } if self.key() == Some(key) => Some(true),
            Op::HasLayoutKind(kind) => self.key().map(|key| key.kind() == kind),
            _ => None,
        }
    }

    /// What is known of a value once a test of it has had this answer.
    pub fn shown_by(test: Op, truth: bool) -> Type {
        match (test, truth) {
            (Op::IsKind(kinds), true) => Type::of_kinds(kinds),
            (Op::IsKind(kinds), false) => Type::of_kinds(!kinds),
            (Op::IsCell, true) => Type::of_kinds(CELL | FLOAT),
            (Op::IsCell, false) => Type::of_kinds(!CELL),
            (Op::HasClass { key, is_stable }, true) => Type { kinds: CELL, cell_key: is_stable.then_some(key) },
            (Op::HasLayoutKind(_) | Op::HasShape(_), true) => Type::of_kinds(CELL),
            _ => Type::ANY,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_union_keeps_what_only_one_side_can_be() {
        let array = Type { cell_key: Some(ClassKey::ARRAY), ..Type::of_kinds(CELL) };
        let either = array.union(Type::INTEGER);
        assert_eq!(either.intersection(Type::of_kinds(CELL)).key(), Some(ClassKey::ARRAY));
        assert!(either.includes(Type::INTEGER) && !either.includes(Type::of_kinds(CELL)));
        assert_eq!(either.decides(Op::HasClass { key: ClassKey::HASH, is_stable: true }), Some(false));
    }
}
