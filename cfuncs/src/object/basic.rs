//! Making objects and comparing them.

use lazuli_interp::{Args, Block, Class, Cx, Result, Value, methods, sym};

#[methods("BasicObject")]
impl BasicObjects {
    #[method(private, pure, intrinsic = Nothing)]
    fn initialize(_: &Cx, _: Value) {}

    #[method("==", "equal?", pure, intrinsic = Identical)]
    fn is_identical(_: &Cx, this: Value, other: Value) -> bool {
        this == other
    }

    #[method("!=", intrinsic = NotEqual)]
    fn differs(cx: &mut Cx, this: Value, other: Value) -> Result<bool> {
        Ok(!cx.call(this, sym::EQUAL, &[other])?.is_truthy())
    }

    #[method("!", pure, intrinsic = Not)]
    fn not(_: &Cx, this: Value) -> bool {
        !this.is_truthy()
    }

    #[method("singleton_method_added", "singleton_method_removed", "singleton_method_undefined", private, pure)]
    fn hook(_: &Cx, _: Value, _name: Value) {}
}

#[methods("Class")]
impl Classes {
    #[method(hidden, intrinsic = New)]
    fn new(cx: &mut Cx, this: Class, args: Args, block: Option<Block>) -> Result<Value> {
        let object = cx.allocate(this)?;
        cx.send(object, sym::INITIALIZE, args, block)?;
        Ok(object)
    }

    #[method(private, pure)]
    fn inherited(_: &Cx, _: Value, _subclass: Value) {}
}

#[methods("Module")]
impl Hooks {
    #[method("method_added", "method_removed", "method_undefined", "const_added", private, pure)]
    #[method("included", "extended", "prepended", private, pure)]
    fn hook(_: &Cx, _: Value, _subject: Value) {}
}
