//! Set, a plain object whose one field is a Hash with the members as its keys.

use lazuli_interp::model::constant::Constant;
use lazuli_interp::{Allocator, Class, Core, Cx, Hash, Object, Result, Str, Value, methods, raise, sym};

use super::contents::{Listing, hash_contents};
use crate::base::guard_recursion;

pub fn define(cx: &Cx) {
    let class = cx.define_class("Set", Core::Object);
    cx.declare_fields(class, &["table"]);
    cx.set_allocator(class, Allocator::Custom(allocate));
    cx.define_builtins(Sets::METHODS);
    let for_subclasses =
        Constant { is_private: true, ..Constant::new(cx.define_module("Set::SubclassCompatible").value()) };
    cx.put_constant(class, cx.intern("SubclassCompatible"), for_subclasses);
}

fn allocate(cx: &mut Cx, class: Class) -> Result<Value> {
    let set = cx.new_object(class);
    set.set_field(0, cx.hash().value());
    Ok(set.value())
}

fn table(cx: &Cx, set: Object) -> Hash {
    set.field(0).as_hash().unwrap_or_else(|| cx.hash())
}

#[methods("Set")]
impl Sets {
    #[method("add", "<<")]
    fn add(cx: &mut Cx, this: Object, member: Value) -> Result<Object> {
        cx.check_mutable(this.value())?;
        let table = table(cx, this);
        if table.is_iterating() && table.get(cx, member)?.is_none() {
            raise!(cx, RuntimeError, "can't add a new item into set during iteration");
        }
        table.insert(cx, member, Value::TRUE).map(|()| this)
    }

    #[method("include?", "member?", "===")]
    fn includes(cx: &mut Cx, this: Object, member: Value) -> Result<bool> {
        Ok(table(cx, this).get(cx, member)?.is_some())
    }

    #[method(primitive)]
    fn check_resting(cx: &mut Cx, this: Object, message: Str) -> Result<()> {
        cx.check_mutable(this.value())?;
        if table(cx, this).is_iterating() { Err(cx.error(Core::RuntimeError, &*message.lossy())) } else { Ok(()) }
    }

    #[method]
    fn hash(cx: &mut Cx, this: Object) -> Result<i64> {
        hash_contents(cx, this.value(), false, |cx| cx.hash_code(this.field(0)))
    }

    /// A subclass keeps the form that Set had as a library.
    #[method("inspect", "to_s")]
    fn inspect(cx: &mut Cx, this: Object) -> Result<Str> {
        let name = cx.type_name(this.value());
        let (opening, closing) = if name == "Set" { ("Set[".into(), "]") } else { (format!("#<{name}: {{"), "}>") };
        guard_recursion(cx, sym::INSPECT, this.value(), Value::NIL, |cx, is_recursive| {
            let mut listing = Listing::new(cx, "");
            listing.add(cx, cx.string(opening + if is_recursive { "..." } else { "" }))?;
            let members = table(cx, this).iter().map(|(member, _)| member);
            listing.show_all(cx, members.take_while(|_| !is_recursive))?;
            Ok(listing.close(cx, closing))
        })
    }
}
