//! What must not compile, each with the error that refuses it.
//!
//! Two threads cannot use a VM at once:
//!
//! ```compile_fail,E0277
//! let vm = lazuli::Vm::new().unwrap();
//! std::thread::scope(|threads| _ = threads.spawn(|| vm.eval::<()>("1")));
//! ```
//!
//! A scope cannot outlive its VM, or leave its thread:
//!
//! ```compile_fail,E0505
//! let vm = lazuli::Vm::new().unwrap();
//! let scope = vm.scope();
//! drop(vm);
//! drop(scope);
//! ```
//!
//! ```compile_fail,E0277
//! let vm = lazuli::Vm::new().unwrap();
//! let scope = vm.scope();
//! std::thread::scope(|threads| _ = threads.spawn(move || drop(scope)));
//! ```
//!
//! A host function cannot borrow, or hold what must stay on one thread:
//!
//! ```compile_fail,E0373
//! let (vm, name) = (lazuli::Vm::new().unwrap(), String::from("local"));
//! vm.define_function("size", |_, ()| Ok(name.len())).unwrap();
//! ```
//!
//! ```compile_fail,E0277
//! let (vm, shared) = (lazuli::Vm::new().unwrap(), std::rc::Rc::new(1));
//! vm.define_function("read", move |_, ()| Ok(*shared)).unwrap();
//! ```
//!
//! It cannot keep the VM that it is given, or replace it:
//!
//! ```compile_fail,E0521
//! let vm = lazuli::Vm::new().unwrap();
//! vm.define_function("leak", |vm, ()| Ok(drop::<&'static lazuli::Vm>(vm))).unwrap();
//! ```
//!
//! ```compile_fail,E0594
//! let vm = lazuli::Vm::new().unwrap();
//! vm.define_function("swap", |vm, ()| Ok(*vm = lazuli::Vm::new()?)).unwrap();
//! ```
//!
//! A host object cannot borrow either:
//!
//! ```compile_fail,E0478
//! struct View<'a>(&'a str);
//! impl<'a> lazuli::HostClass for View<'a> {
//!     const NAME: &'static str = "View";
//!     fn define(_: &mut lazuli::ClassBuilder<Self>) {}
//! }
//! ```
//!
//! A loan is only ever an argument, and the lender cannot touch the data meanwhile:
//!
//! ```compile_fail,E0277
//! fn store<T: lazuli::HostClass>(vm: &lazuli::Vm, data: &mut T) {
//!     vm.set_global("$kept", lazuli::Lent::new(data)).unwrap();
//! }
//! ```
//!
//! ```compile_fail,E0499
//! fn twice<T: lazuli::HostClass>(vm: &lazuli::Vm, data: &mut T) {
//!     vm.call_function::<()>("both", (lazuli::Lent::new(data), lazuli::Lent::new(data))).unwrap();
//! }
//! ```
//!
//! Nothing is lent to an async call, and its VM has no other use meanwhile:
//!
//! ```compile_fail,E0277
//! fn lend<T: lazuli::HostClass>(vm: &mut lazuli::Vm, data: &mut T) {
//!     _ = vm.call_function_async::<()>("use", lazuli::Lent::new(data));
//! }
//! ```
//!
//! ```compile_fail,E0502
//! let mut vm = lazuli::Vm::new().unwrap();
//! let call = vm.eval_async::<()>("sleep");
//! vm.eval::<()>("1").unwrap();
//! drop(call);
//! ```
//!
//! The future of an async function cannot hold the VM, or what must stay on one thread:
//!
//! ```compile_fail
//! let vm = lazuli::Vm::new().unwrap();
//! vm.define_async_function("later", |vm, ()| async move { vm.eval::<i64>("1") }).unwrap();
//! ```
//!
//! ```compile_fail
//! let vm = lazuli::Vm::new().unwrap();
//! vm.define_async_function("later", |_, ()| async {
//!     let shared = std::rc::Rc::new(1);
//!     std::future::ready(()).await;
//!     Ok(*shared)
//! })
//! .unwrap();
//! ```
//!
//! A reference into a host object cannot leave the closure that gets it:
//!
//! ```compile_fail
//! fn escape<'a, T: lazuli::HostClass>(vm: &'a lazuli::Vm, object: &'a lazuli::Value) -> &'a T {
//!     vm.with(object, |data: &T| data).unwrap()
//! }
//! ```
//!
//! No other crate can reach the lists that hold loans and raw values:
//!
//! ```compile_fail,E0603
//! fn forge(_: &mut lazuli::args::Outgoing) {}
//! ```
