//! All that a job can learn of the VM. Each question is a method of both `Vm` and `Broker`, and a table of the snapshot.

use std::sync::Arc;

use lazuli_interp::abi::caches::Question;
use lazuli_interp::abi::{ClassData, ClassKey, Layout, ProcData, Settled, Slot, Sym, Template, Value};
use rustc_hash::FxHashMap;

use super::{Broker, Class, Code, CodeProfile, Method, Vm};
use crate::runtime::history::CompileHistory;

macro_rules! questions {
    ($($(#[$doc:meta])* fn $name:ident($vm:ident, $($key:ident: $type:ty),*) -> $answer:ty $body:block)*) => {
        #[derive(Default)]
        pub struct Snapshot {
            $(pub(super) $name: FxHashMap<($($type,)*), $answer>,)*
        }

        impl Vm<'_> {$(
            $(#[$doc])*
            pub fn $name(&mut self, $($key: $type),*) -> $answer {
                if let Some(known) = self.snapshot.$name.get(&($($key,)*)) {
                    return Clone::clone(known);
                }
                let $vm = &mut *self;
                let answer: $answer = $body;
                self.snapshot.$name.insert(($($key,)*), Clone::clone(&answer));
                answer
            }
        )*}

        impl Broker<'_> {$(
            $(#[$doc])*
            pub fn $name(&self, $($key: $type),*) -> $answer {
                let known = self.snapshot.borrow().$name.get(&($($key,)*)).cloned();
                known.unwrap_or_else(|| self.ask(move |vm| vm.$name($($key),*)))
            }
        )*}
    };
}

/// What decides whether a body is inlined.
#[derive(Clone, Copy)]
pub struct Summary {
    pub calls: u32,
    pub is_excluded: bool,
    /// A bit for each register in which lending it an object is known not to pay, `self` being the first.
    pub keeps: u64,
}

#[derive(Clone, Copy)]
pub struct ClassProfile {
    pub handle: Class,
    pub has_instance_with_singleton: bool,
    pub is_module: bool,
    /// For a singleton class, what it belongs to.
    pub attached: Option<Value>,
    /// Itself, or the nearest ancestor that is no singleton class.
    pub real: Class,
}

/// Of a cell that is a constant of the code.
#[derive(Clone, Copy)]
pub struct ObjectProfile {
    pub key: ClassKey,
    pub is_frozen: bool,
    pub float: Option<f64>,
    pub integer: Option<i128>,
    pub class: Option<Class>,
    /// A Proc's code, and its frames' header.
    pub block: Option<(Code, u64)>,
    /// Of a frozen Array.
    pub length: Option<usize>,
}

/// What a call finds for one class.
#[derive(Clone, Copy)]
pub struct Resolution {
    pub found: Option<Method>,
    /// Where refinements or sealing have made that differ from what the class has: the name's version.
    pub version: Option<u32>,
}

#[derive(Clone, Copy)]
pub struct Instances {
    pub template: Template,
    pub field_count: usize,
    pub are_plain: bool,
}

#[derive(Clone, Copy)]
pub struct Global {
    pub cell: Value,
    pub has_plain_store: bool,
}

questions! {
    fn profile(vm, code: Code) -> Arc<CodeProfile> {
        let profile = Arc::new(CodeProfile::of(vm.cx, code.open(vm.cx)));
        vm.gather(&profile);
        profile
    }

    fn summary(vm, code: Code) -> Summary {
        let code = code.open(vm.cx);
        let keeps = CompileHistory::existing(code).map_or(0, |history| history.keeps.get());
        Summary { calls: code.profile.calls.get(), is_excluded: vm.jit.config.excludes(vm.cx, code), keeps }
    }

    /// A block that is written in `code`.
    fn block(vm, code: Code, child: u32) -> Code {
        let block = vm.handle(code.open(vm.cx).block(vm.cx, child));
        vm.summary(block);
        block
    }

    fn class(vm, index: u32) -> ClassProfile {
        let class = vm.cx.class_at(index);
        ClassProfile {
            handle: vm.handle(class),
            has_instance_with_singleton: class.has_instance_with_singleton(),
            is_module: class.is_module(),
            attached: class.is_singleton().then(|| vm.keep(class.attached())),
            real: vm.handle(class.real()),
        }
    }

    fn object(vm, cell: Value) -> ObjectProfile {
        let (key, is_frozen) = (vm.keep(cell).class_key(), cell.is_frozen());
        vm.class(key.class_index());
        let callee = cell.downcast::<ProcData>().map(|given| given.callee);
        ObjectProfile {
            key,
            is_frozen,
            float: cell.unbox_float(),
            integer: cell.as_bignum().and_then(|number| number.try_into().ok()),
            class: cell.downcast::<ClassData>().map(|class| vm.handle(class)),
            block: callee.and_then(|callee| Some((vm.handle(callee.code?), callee.frame_header))),
            length: cell.as_array().filter(|_| is_frozen).map(|array| array.len()),
        }
    }

    fn instances(vm, class: Class) -> Instances {
        let class = class.open(vm.cx);
        let template = vm.cx.instance_template(class);
        vm.keep(template.layout.token());
        Instances { template, field_count: class.fields.len(), are_plain: vm.cx.allocates_plainly(class) }
    }

    fn inherits(vm, class: Class, ancestor: Class) -> bool {
        vm.class(ancestor.index());
        class.open(vm.cx).inherits(ancestor.open(vm.cx))
    }

    fn method(vm, class: u32, name: Sym) -> Option<Method> {
        let class = vm.class(class).handle.open(vm.cx);
        vm.cx.find_method(class, name).map(|method| vm.method_handle(method))
    }

    /// For the site with that index.
    fn resolve(vm, code: Code, site: u32, key: ClassKey, name: Sym) -> Resolution {
        let (cx, class) = (vm.cx, vm.class(key.class_index()).handle.open(vm.cx));
        let found = code.open(cx).link(cx).sites[site as usize].resolve(cx, key, name);
        let version = (found != cx.find_method(class, name)).then(|| cx.method_version(name));
        Resolution { found: found.map(|method| vm.method_handle(method)), version }
    }

    /// What `super` in `code`, which is part of `running`, reaches.
    fn super_target(vm, code: Code, class: u32, running: Method) -> Option<Method> {
        let (cx, class) = (vm.cx, vm.class(class).handle.open(vm.cx));
        let found = cx.super_target(code.open(cx), class, running.open(cx));
        found.filter(|_| class.inherits(running.open(cx).definer)).map(|method| vm.method_handle(method))
    }

    fn may_call_protected(vm, caller: u32, method: Method) -> bool {
        vm.cx.class_at(caller).inherits(method.open(vm.cx).protected_from())
    }

    fn is_plain_each(vm, each: Method) -> bool {
        vm.cx.is_plain_each(each.open(vm.cx))
    }

    fn yields_singly(vm, each: Method, iterator: Method) -> bool {
        vm.cx.is_enumerators_each(each.open(vm.cx)) && vm.cx.yields_singly(iterator.open(vm.cx))
    }

    /// Whether scripts may name an instance variable so. It says no to some that they may, outside ASCII.
    fn is_variable_name(vm, name: Sym) -> bool {
        let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
        matches!(vm.cx.symbol_bytes(name), [b'@', rest @ ..] if rest.iter().all(is_word) && rest.first().is_some_and(|it| !it.is_ascii_digit()))
    }

    fn is_defined_by_script(vm, name: Sym) -> bool {
        vm.cx.is_defined_by_script(name)
    }

    fn constant(vm, code: Code, base: Option<Class>, name: Sym) -> Settled {
        let settled = vm.cx.settled_constant(code.open(vm.cx), base.map(|base| base.open(vm.cx)), name);
        if let Settled::Value(value) = settled {
            vm.gather_value(value);
        }
        settled
    }

    /// One that has a value, and no getter.
    fn global(vm, name: Sym) -> Option<Global> {
        let entry = vm.cx.global_entry(name);
        let has_plain_store = entry.setter().is_none() && entry.watchers().is_none();
        (entry.is_assigned() && !entry.is_computed()).then(|| Global { cell: vm.keep(entry.value()), has_plain_store })
    }

    fn slot(vm, layout: Layout, name: Sym) -> Option<Slot> {
        vm.cx.shapes.find(layout, name)
    }

    /// The layout after a store, and the variable's slot, unless the object is frozen or would have to grow.
    fn transition(vm, layout: Layout, name: Sym) -> Option<(Layout, Slot)> {
        let shapes = &vm.cx.shapes;
        let found = match shapes.find(layout, name) {
            _ if layout.is_frozen() => None,
            Some(slot) => Some((layout, slot)),
            None => (shapes.count(layout) < shapes.capacity(layout)).then(|| shapes.add(layout, name)),
        };
        found.inspect(|(next, _)| _ = vm.keep(next.token()))
    }

    /// For a class or module that has this variable: the object that holds it, and its layout.
    fn holder(vm, class: Value, name: Sym) -> Option<(Value, Layout)> {
        let holder = vm.cx.variables_of(class).filter(|holder| vm.slot(holder.layout(), name).is_some());
        holder.map(|holder| {
            vm.gather_value(holder.value());
            vm.keep(holder.layout().token());
            (holder.value(), holder.layout())
        })
    }

    /// The library adds or fills some hidden variables of frozen objects late.
    fn is_visible(vm, name: Sym) -> bool {
        vm.cx.symbol_bytes(name).starts_with(b"@")
    }

    fn symbol(vm, text: &'static str) -> Sym {
        let name = vm.cx.intern(text);
        vm.keep(name.value());
        name
    }

    fn frozen_variable(vm, object: Value, name: Sym) -> Option<Value> {
        let value = vm.cx.ivar(object, name).filter(|value| vm.is_visible(name) || !value.is_nil());
        value.inspect(|&value| vm.gather_value(value))
    }

    fn frozen_element(vm, array: Value, index: i64) -> Value {
        let element = array.as_array().map_or(Value::NIL, |array| array.at(index));
        vm.gather_value(element);
        element
    }

    fn frozen_entry(vm, hash: Value, key: Value) -> Option<Value> {
        hash.as_hash().and_then(|hash| hash.get_immediate(vm.cx, key)).inspect(|&value| vm.gather_value(value))
    }

    /// Of a Struct or a Data: each member's name, and its variable's.
    fn members(vm, class: Class) -> Option<Arc<[(Sym, Sym)]>> {
        let opened = class.open(vm.cx);
        let names = vm.cx.members_of(opened).filter(|names| names.len() == opened.fields.len());
        vm.instances(class);
        names.and_then(|names| names.iter().zip(opened.fields.iter()).map(|(name, field)| Some((name.as_symbol()?, field))).collect())
    }

    /// Its address.
    fn cache(vm, question: Question) -> usize {
        let cache = vm.cx.cache_for(question);
        let address = std::rc::Rc::as_ptr(&cache) as usize;
        vm.kept.caches.push(cache);
        address
    }
}
