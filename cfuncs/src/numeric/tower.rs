//! The parts of Rational and Complex that cannot be declared in their Ruby files.

use lazuli_interp::{Allocator, Class, Core, Cx, MethodBody, Result, Sym, Value, Visibility, methods};

/// Complex numbers have no order, and so nothing that depends on one.
const NEEDING_ORDER: &str =
    "% modulo remainder div divmod floor ceil round truncate positive? negative? step i clamp between? < <= > >=";

pub fn define(cx: &Cx) {
    cx.declare_fields(Core::Rational, &["numerator", "denominator"]);
    cx.declare_fields(Core::Complex, &["real", "imaginary"]);
    cx.define_builtins(Parts::METHODS);
    for class in [Core::Integer, Core::Float, Core::Rational, Core::Complex] {
        cx.set_allocator(class, Allocator::None);
        undefine(cx, cx.lookup_class(cx.core(class).value()), "new");
    }
    for class in [Core::Rational, Core::Complex] {
        undefine(cx, cx.lookup_class(cx.core(class).value()), "allocate");
    }
    let complex = cx.core(Core::Complex);
    NEEDING_ORDER.split(' ').for_each(|name| undefine(cx, complex, name));
    cx.name_builtin("Complex::I", Parts::from_parts(cx, complex.value(), Value::fixnum(0), Value::fixnum(1)));
}

fn undefine(cx: &Cx, class: Class, name: &str) {
    cx.install_method(cx.new_method(class, cx.intern(name), MethodBody::Undefined, Visibility::Public));
}

#[methods("Numeric")]
impl Parts {
    /// An instance of this class, through a method such as `to_r`.
    #[method(singleton, primitive)]
    fn converted(cx: &mut Cx, this: Class, value: Value, method: Sym) -> Result<Value> {
        let is_instance = |it: Value| it.as_object().is_some() && it.class_key().class_index() == this.index;
        cx.convert(value, &cx.class_name(this), method, |it| is_instance(it).then_some(it))
    }

    /// An instance of Rational or Complex, whose parts are in their final form.
    #[method(singleton, primitive, pure, intrinsic = FromParts)]
    fn from_parts(cx: &Cx, this: Value, first: Value, second: Value) -> Value {
        let has_parts = |class: &Class| [Core::Rational, Core::Complex].iter().any(|&it| class.inherits(cx.core(it)));
        let number = cx.new_object(this.downcast().filter(has_parts).unwrap_or(cx.core(Core::Complex)));
        number.set_field(0, first);
        number.set_field(1, second);
        number.value().freeze()
    }
}
