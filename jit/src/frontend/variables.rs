//! Instance variables, and the shapes that say where they are.

use lazuli_interp::abi::caches::Question;
use lazuli_interp::abi::object::slot_offset;
use lazuli_interp::abi::{Header, Kind, Layout, SELF, Slot, Sym, Value};

use super::calling::Callee;
use super::state::{Fact, Known};
use super::{Builder, DEAD};
use crate::hir::frame_state::{Form, Reason};
use crate::hir::{Field, Id, Op, Regions, Rep, Target, Width, types};
use crate::profile::IvarProfile;

const MOST_TESTED_LAYOUTS: usize = 4;

impl Builder<'_> {
    pub(super) fn layout_of(&self, object: Id) -> Option<Layout> {
        let object = self.resolve(object);
        match (self.form_of(object), self.fact(Fact::Shape, object)) {
            (Some((Form::Object { layout, .. }, _)), _) => Some(layout),
            (_, Some(Known::Bits(bits))) => Some(Layout::from_bits(bits)),
            _ => None,
        }
    }

    pub(super) fn learn_layout(&mut self, object: Id, layout: Layout) {
        self.refer_to(layout.token());
        self.state.facts.insert((Fact::Shape, object), Known::Bits(layout.bits()));
    }

    pub(super) fn require_layout(&mut self, object: Id, layout: Layout) {
        let test = self.test(Op::HasShape(layout), object);
        self.check(test, Reason::Shape);
        self.learn_layout(object, layout);
    }

    /// The new layout has `added` more variables.
    pub(super) fn change_layout(&mut self, object: Id, from: Layout, to: Layout, added: usize) {
        self.refer_to(to.token());
        if let Some((Form::Object { key, bytes, .. }, fields)) = self.form_of(object) {
            let fields = [fields, &vec![DEAD; added]].concat();
            if self.reshape(object, Form::Object { key, layout: to, bytes }, fields) {
                return;
            }
        }
        let object = self.resolve(object);
        self.emit(Op::SetShape { from, to }, Rep::None, &[object]);
        self.changed(Regions::SHAPE);
        self.learn_layout(object, to);
    }

    fn may_be_plain(&self, object: Id) -> bool {
        self.key_of(object).is_none_or(|key| key.kind() == Kind::Object) && self.type_of(object).may_be(types::CELL)
    }

    fn require_plain(&mut self, object: Id, layout: Layout) {
        let object = self.resolve(object);
        self.require_cell(object);
        self.require_layout(object, layout);
    }

    /// Runs `fast` for each layout that the object is known or has been seen to have and that `suits`, and `slow` otherwise.
    fn by_layout(
        &mut self,
        object: Id,
        seen: &IvarProfile,
        suits: impl Fn(&Self, Layout) -> bool,
        mut fast: impl FnMut(&mut Self, Layout) -> Id,
        slow: impl FnOnce(&mut Self) -> Id,
    ) -> Id {
        if let Some(layout) = self.layout_of(object) {
            return if suits(self, layout) { fast(self, layout) } else { slow(self) };
        }
        // Among many layouts, a probe of the cache is as quick as a few tests.
        if !self.may_be_plain(object) || seen.layouts.has_overflowed {
            return slow(self);
        }
        let layouts: Vec<_> =
            seen.layouts.items.iter().copied().filter(|&it| it != Layout::NONE && suits(self, it)).collect();
        let object = self.resolve(object);
        let require = |this: &mut Self, layout| this.require_plain(object, layout);
        self.cases(&layouts, layouts.len() == seen.layouts.items.len(), require, fast, slow)
    }

    /// The cell that holds a variable, and the offset there.
    fn place_of(&mut self, object: Id, slot: Slot) -> (Id, i32) {
        let inline = slot_offset(slot.inline.into());
        match slot.overflow_index() {
            Some(index) => (self.get_word(Field::Overflow(inline), object), slot_offset(index)),
            None => (object, inline),
        }
    }

    /// One of the fields that a class declares, which are always inline.
    pub(super) fn field(&mut self, object: Id, index: usize, name: &'static str) -> Id {
        if let Some((_, fields)) = self.form_of(object) {
            return fields[index];
        }
        let name = self.vm.symbol(name);
        match self.frozen_in(object).and_then(|frozen| self.vm.frozen_variable(frozen, name)) {
            Some(value) => self.constant(value),
            None => self.get_value(Field::Ivar(name, slot_offset(index)), self.resolve(object)),
        }
    }

    /// A `self` that was never a plain object is probably the class or module around the code, unless another inherits it.
    fn enclosing_class(&self, object: Id, seen: &IvarProfile) -> Option<Value> {
        let is_self = object == self.frame().registers[usize::from(SELF)];
        self.frame().info.profile.final_class.filter(|_| is_self && seen.layouts.items[..] == [Layout::NONE])
    }

    /// For a class or module that is known to have this variable: the object that holds it, with its layout checked.
    fn holder_in_class(&mut self, object: Id, name: Sym, seen: &IvarProfile) -> Option<Id> {
        let class = self.constant_of(object).or_else(|| match self.key_of(object) {
            Some(key) if key.kind() == Kind::Class => self.vm.class(key.class_index()).attached,
            Some(_) => None,
            None => self.enclosing_class(object, seen),
        })?;
        if self.key_of_constant(class).kind() != Kind::Class || self.is_careful() {
            return None;
        }
        let (holder, layout) = self.vm.holder(class, name)?;
        let expected = self.constant(class);
        let is_it = self.identical(object, expected);
        self.check(is_it, Reason::Operand);
        let holder = self.constant(holder);
        if self.layout_of(holder).is_none() {
            self.require_layout(holder, layout);
        }
        Some(holder)
    }

    pub(super) fn get_ivar(&mut self, object: Id, name: Sym, seen: &IvarProfile) -> Id {
        let object = self.holder_in_class(object, name, seen).unwrap_or(object);
        if let Some(value) = self.frozen_in(object).and_then(|frozen| self.vm.frozen_variable(frozen, name)) {
            return self.constant(value);
        }
        self.refer_to(name.value());
        let fast = |this: &mut Self, layout: Layout| {
            let Some(slot) = this.vm.slot(layout, name) else { return this.constant(Value::NIL) };
            if let Some((_, fields)) = this.form_of(object) {
                return fields[usize::from(slot.inline)];
            }
            let (holder, offset) = this.place_of(this.resolve(object), slot);
            let is_fixed = layout.is_frozen() && this.vm.is_visible(name);
            this.get_value(if is_fixed { Field::Fixed(Width::I64, offset) } else { Field::Ivar(name, offset) }, holder)
        };
        let slow = |this: &mut Self| {
            let object = this.tagged(object);
            this.call_quietly(Target::GetIvar(this.vm.cache(Question::GetIvar(name))), Regions::empty(), &[object])
        };
        self.by_layout(object, seen, |_, _| true, fast, slow)
    }

    /// `defined?(@name)`. It has no profile of its own, so it goes by those of the reads and writes beside it.
    pub(super) fn has_ivar(&mut self, name: Sym, slow: impl FnOnce(&mut Self) -> Id) -> Id {
        let object = self.get(SELF);
        let answer = |this: &mut Self, layout| this.boolean(this.vm.slot(layout, name).is_some());
        if let Some(layout) = self.layout_of(object) {
            return answer(self, layout);
        }
        let mut layouts = Vec::new();
        for seen in self.profile().ivars.iter().filter(|it| it.name == name && !it.layouts.has_overflowed) {
            for &layout in &seen.layouts.items {
                if layout != Layout::NONE && !layouts.contains(&layout) && layouts.len() < MOST_TESTED_LAYOUTS {
                    layouts.push(layout);
                }
            }
        }
        if !self.may_be_plain(object) {
            return slow(self);
        }
        self.cases(&layouts, false, |this, layout| this.require_plain(object, layout), answer, slow)
    }

    pub(super) fn set_ivar(&mut self, object: Id, name: Sym, seen: &IvarProfile, value: Id) -> Id {
        let holder = self.holder_in_class(object, name, seen);
        if holder.is_some() {
            self.require_no_flags(object, Header::FROZEN);
        }
        let object = holder.unwrap_or(object);
        self.refer_to(name.value());
        let fast = |this: &mut Self, layout| {
            let (next, slot) = this.vm.transition(layout, name).expect("the layout suits");
            if next != layout {
                this.change_layout(object, layout, next, 1);
            }
            if !this.set_field(object, slot.inline.into(), value) {
                let (holder, offset) = this.place_of(this.resolve(object), slot);
                this.set_value(Field::Ivar(name, offset), holder, &[holder], value);
            }
            value
        };
        let slow = |this: &mut Self| {
            let (arguments, cache) =
                ([this.tagged(object), this.tagged(value)], this.vm.cache(Question::SetIvar(name)));
            this.call_out(Callee::None, Vec::new(), Target::SetIvar(cache), &arguments, |_, _| {})
        };
        self.by_layout(object, seen, |this, layout| this.vm.transition(layout, name).is_some(), fast, slow)
    }

    /// Checks a flag of a cell that is not a plain object, such as its frozen bit.
    pub(super) fn require_no_flags(&mut self, cell: Id, flags: u32) {
        let test = self.test(Op::LacksFlags(flags), cell);
        self.check(test, Reason::Frozen);
    }
}
