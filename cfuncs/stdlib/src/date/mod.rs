//! `date`: Date and DateTime, which are one type here. A Date has a time of day and an offset too, but hides them.
//!
//! `moment` is that type, `create` makes one from numbers, and `readers` from text, through the [`text::Fields`] that the
//! parsers in `text` find. The `time` library shares those parsers.

mod arithmetic;
mod attributes;
pub mod complete;
mod convert;
mod create;
mod format;
mod moment;
mod readers;
pub mod text;

use std::cell::Cell;

use lazuli_interp::{Allocator, Class, Core, Cx, Encoding, Extension, Mutable, Result, Thrown, Trace, Value};
use lazuli_text::calendar::{DAY_NAMES, MONTH_NAMES};
use moment::{Date, ENGLAND, ITALY};

type This = Mutable<Date>;

/// A script may remove the constants.
#[derive(Default, Trace)]
struct Classes {
    date: Cell<Option<Class>>,
    date_time: Cell<Option<Class>>,
}

impl Extension for Classes {}

/// Which of the two classes something is for.
#[derive(Clone, Copy, PartialEq, Eq, Trace)]
pub enum Kind {
    Date,
    DateTime,
}

impl Kind {
    fn class(self, cx: &Cx) -> Class {
        let classes = cx.state::<Classes>();
        let class = if self == Kind::Date { &classes.date } else { &classes.date_time };
        class.get().expect("the library is defined")
    }

    fn of(cx: &Cx, class: Class) -> Kind {
        let is_date = class == Kind::Date.class(cx) || !class.inherits(Kind::DateTime.class(cx));
        if is_date { Kind::Date } else { Kind::DateTime }
    }
}

#[cold]
fn invalid_date(cx: &mut Cx) -> Thrown {
    crate::support::error(cx, "Date::Error", "invalid date")
}

pub fn define(cx: &mut Cx) -> Result<()> {
    let date = cx.define_class("Date", Core::Object);
    cx.add_mixin(date, cx.core(Core::Comparable), false);
    let date_time = cx.define_class("DateTime", date);
    cx.state::<Classes>().date.set(Some(date));
    cx.state::<Classes>().date_time.set(Some(date_time));
    for class in [date, date_time] {
        let allocate = |cx: &mut Cx, class| Ok(cx.new_mutable(class, Date::origin(Kind::of(cx, class))).value());
        cx.set_allocator(class, Allocator::Custom(allocate));
    }
    for methods in [
        arithmetic::Arithmetic::METHODS,
        attributes::Attributes::METHODS,
        attributes::Clock::METHODS,
        convert::Conversions::METHODS,
        convert::DateTimeConversions::METHODS,
        convert::TimeConversions::METHODS,
        create::Dates::METHODS,
        create::DateTimes::METHODS,
        format::DateFormats::METHODS,
        format::DateTimeFormats::METHODS,
        readers::Readers::METHODS,
    ] {
        cx.define_builtins(methods);
    }
    let singleton = cx.singleton_class(date_time.value())?;
    cx.undefine_method(singleton, cx.intern("today"))?;
    define_constants(cx);
    Ok(())
}

fn define_constants(cx: &Cx) {
    cx.name_builtin("Date::ITALY", Value::fixnum(ITALY as i64));
    cx.name_builtin("Date::ENGLAND", Value::fixnum(ENGLAND as i64));
    cx.name_builtin("Date::JULIAN", cx.float(f64::INFINITY));
    cx.name_builtin("Date::GREGORIAN", cx.float(f64::NEG_INFINITY));
    for (prefix, len) in [("", usize::MAX), ("ABBR_", 3)] {
        let string =
            |name: &str| cx.string_in(&name.as_bytes()[..len.min(name.len())], Encoding::US_ASCII).value().freeze();
        let months = cx.array_from([Value::NIL].into_iter().chain(MONTH_NAMES.map(string)));
        cx.name_builtin(&format!("Date::{prefix}MONTHNAMES"), months.value().freeze());
        cx.name_builtin(&format!("Date::{prefix}DAYNAMES"), cx.array(&DAY_NAMES.map(string)).value().freeze());
    }
}
