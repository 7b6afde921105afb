//! What is known of a value: which kinds it may be of, its class, and an Integer's range.

use lazuli_interp::Value;
use lazuli_interp::heap::ClassKey;

pub const FIXNUM: u8 = 1;
pub const FLOAT: u8 = 2;
pub const NIL: u8 = 4;
pub const TRUE: u8 = 8;
pub const FALSE: u8 = 16;
pub const SYMBOL: u8 = 32;
pub const UNSET: u8 = 64;
/// On the heap, and not a Float.
pub const CELL: u8 = 128;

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
    /// Its least and greatest value if it is a fixnum.
    pub least: i64,
    pub most: i64,
}

impl Type {
    pub const ANY: Type = Type::of_kinds(!0);
    /// Any value that Ruby code can hold.
    pub const VALUE: Type = Type::of_kinds(!UNSET);
    pub const BOOL: Type = Type::of_kinds(TRUE | FALSE);

    pub const fn of_kinds(kinds: u8) -> Type {
        Type { kinds, cell_key: None, least: Value::MIN_FIXNUM, most: Value::MAX_FIXNUM }
    }

    /// Bounds beyond a fixnum's are cut.
    pub fn range(least: impl Into<i128>, most: impl Into<i128>) -> Type {
        let cut = |bound: i128| bound.clamp(Value::MIN_FIXNUM.into(), Value::MAX_FIXNUM.into()) as i64;
        Type { least: cut(least.into()), most: cut(most.into()), ..Type::of_kinds(FIXNUM) }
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
            FIXNUM if self.least == self.most => Some(Value::fixnum(self.least)),
            _ => None,
        }
    }

    pub fn union(self, other: Type) -> Type {
        let having = |kind| [self, other].into_iter().filter(move |it| it.may_be(kind));
        Type {
            kinds: self.kinds | other.kinds,
            cell_key: having(CELL).map(|it| it.cell_key).reduce(|one, two| one.filter(|_| one == two)).flatten(),
            least: having(FIXNUM).map(|it| it.least).min().unwrap_or(Value::MIN_FIXNUM),
            most: having(FIXNUM).map(|it| it.most).max().unwrap_or(Value::MAX_FIXNUM),
        }
    }

    pub fn intersection(self, other: Type) -> Type {
        let (least, most) = (self.least.max(other.least), self.most.min(other.most));
        let kinds = self.kinds & other.kinds & if least > most { !FIXNUM } else { !0 };
        Type { kinds, cell_key: self.cell_key.or(other.cell_key), least, most }
    }

    pub fn includes(self, other: Type) -> bool {
        self.union(other) == self.union(self)
    }

    /// Keeps of a range only whether it can be negative, so that loops settle.
    pub fn widened(self) -> Type {
        Type { least: if self.least >= 0 { 0 } else { Value::MIN_FIXNUM }, most: Value::MAX_FIXNUM, ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_union_keeps_what_only_one_side_can_be() {
        let array = Type { cell_key: Some(ClassKey::ARRAY), ..Type::of_kinds(CELL) };
        let either = array.union(Type::range(1, 5));
        assert_eq!(either.intersection(Type::of_kinds(CELL)).key(), Some(ClassKey::ARRAY));
        assert_eq!((either.least, either.most), (1, 5));
        assert!(either.includes(Type::range(2, 3)) && !either.includes(Type::range(0, 3)));
        assert!(!either.includes(Type::of_kinds(CELL)));
    }
}
