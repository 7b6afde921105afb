//! Refinements. One is a module that is `attached` to its class, and it is active in a lexical scope.

use lazuli_interp::abi::Change;
use lazuli_interp::bytecode::BodyKind;
use lazuli_interp::code::Scope;
use lazuli_interp::frame::Callee;
use lazuli_interp::model::lookup::FastPaths;
use lazuli_interp::{
    Args, Block, Class, Code, Core, Cx, Gc, Method, MethodBody, Result, Sym, Value, methods, raise, sym,
};

#[derive(Clone, Copy)]
struct Refinement {
    target: Class,
    module: Class,
}

fn held_by(holder: Class) -> Vec<Refinement> {
    let held = holder.refining().into_iter().flat_map(|it| it.held.iter());
    held.map(|(target, module)| Refinement { target, module }).collect()
}

pub(super) fn holder_of(module: Class) -> Option<Value> {
    module.refining()?.holder.map(Class::value)
}

/// Method lookup for `send` and its kin, which honour the refinements of their caller.
pub(super) fn find_for_caller(cx: &Cx, class: Class, name: Sym) -> Option<Method> {
    match cx.is_refined(name).then(|| cx.caller_code()).flatten() {
        Some(code) => cx.find_refined(code.scope(), class, name),
        None => cx.find_method(class, name),
    }
}

pub(super) fn method_for_caller(cx: &Cx, receiver: Value, name: Sym) -> Option<Method> {
    find_for_caller(cx, cx.lookup_class(receiver), name)
}

/// Empties the caches and closes the fast paths that would go past a refinement.
fn announce(cx: &Cx, refinement: Refinement) {
    let mut paths = cx.fast_paths.get();
    let reaches = |class| cx.core(class).inherits(refinement.target);
    let mut is_compiled = false;
    for name in cx.methods_of(refinement.module).keys() {
        cx.method_changed(name);
        is_compiled |= cx.is_compiled_call(name);
        if name <= sym::NOT {
            paths = FastPaths {
                integer: paths.integer & u64::from(!reaches(Core::Integer)),
                float: paths.float && !reaches(Core::Float),
                array: paths.array && !reaches(Core::Array),
                identity: paths.identity
                    && ![Core::NilClass, Core::TrueClass, Core::FalseClass, Core::Symbol].into_iter().any(reaches),
            };
        }
    }
    // Libraries refine as they load, mostly names that no compiled code calls.
    if cx.fast_paths.replace(paths) != paths || is_compiled {
        cx.announce(Change::Everything);
    }
}

fn extended(cx: &Cx, scope: Gc<Scope>, added: &[Refinement]) -> Gc<Scope> {
    let added = added.iter().map(|it| (it.target, it.module)).filter(|it| !scope.refinements.contains(it));
    let refinements = scope.refinements.iter().chain(added).collect();
    scope.refined_by(cx, refinements)
}

/// `using`, for the rest of `code`.
pub(super) fn activate(cx: &mut Cx, code: Code, module: Value) -> Result<()> {
    let module =
        module.downcast().filter(|it: &Class| it.is_module()).ok_or_else(|| cx.wrong_type(module, "Module"))?;
    if holder_of(module).is_some() {
        raise!(cx, ArgumentError, "refinement module is not allowed");
    }
    let added: Vec<_> = module.ancestors.iter().rev().flat_map(held_by).collect();
    code.set_scope(extended(cx, code.scope(), &added));
    added.into_iter().for_each(|refinement| announce(cx, refinement));
    Ok(())
}

fn refinement_of(cx: &Cx, holder: Class, target: Class) -> Refinement {
    let existing = held_by(holder).into_iter().find(|it| it.target == target);
    existing.unwrap_or_else(|| Refinement { target, module: cx.new_refinement(holder, target) })
}

#[methods("Module")]
impl Refining {
    #[method(private)]
    fn refine(cx: &mut Cx, this: Class, target: Value, block: Option<Block>) -> Result<Class> {
        let Some(block) = block else { raise!(cx, ArgumentError, "no block given") };
        if block.given_proc().is_some() || block.code().body.is_symbol_block {
            raise!(cx, ArgumentError, "can't pass a Proc as a block to Module#refine");
        }
        let target = target.downcast().ok_or_else(|| cx.wrong_type(target, "Class or Module"))?;
        let (refinement, written) = (refinement_of(cx, this, target), block.code());
        let scope = extended(cx, written.scope(), &held_by(this));
        this.add_refining_scope(scope);
        let code = Some(cx.new_code(written.body.clone(), scope, written.parent, None));
        let body = cx.new_proc(Callee { code, ..cx.to_proc(block).callee });
        super::module::run_as_body(cx, refinement.module, body.into(), Args::new(&[]))?;
        announce(cx, refinement);
        Ok(refinement.module)
    }

    #[method(private, frame)]
    fn using(cx: &mut Cx, this: Value, module: Value) -> Result<Value> {
        let Some(frame) = cx.caller_frame().filter(|frame| frame.this() == this) else {
            raise!(cx, RuntimeError, "Module#using is not called on self");
        };
        if frame.visibility_holder().code().body.kind == BodyKind::Method {
            raise!(cx, RuntimeError, "Module#using is not permitted in methods");
        }
        activate(cx, frame.code(), module).map(|()| this)
    }

    #[method]
    fn refinements(_: &Cx, this: Class) -> Vec<Class> {
        held_by(this).into_iter().map(|it| it.module).collect()
    }

    #[method(singleton, scope)]
    fn used_refinements(cx: &Cx, _: Value) -> Vec<Class> {
        cx.caller_code().iter().flat_map(|code| code.scope().get().refinements.iter().rev().map(|it| it.1)).collect()
    }

    #[method(singleton, scope)]
    fn used_modules(cx: &Cx, this: Value) -> Vec<Value> {
        let mut seen = rustc_hash::FxHashSet::default();
        let holders = Refining::used_refinements(cx, this).into_iter().filter_map(holder_of);
        holders.filter(|&holder| seen.insert(holder)).collect()
    }
}

#[methods("Refinement")]
impl Importing {
    #[method(pure)]
    fn target(_: &Cx, this: Class) -> Value {
        this.attached()
    }

    #[method(private, scope)]
    fn import_methods(cx: &mut Cx, this: Class, modules: &[Value]) -> Result<Class> {
        for &given in modules {
            let module =
                given.downcast().filter(|it: &Class| it.is_module()).ok_or_else(|| cx.wrong_type(given, "Module"))?;
            if module.ancestors.len() > 1 {
                let name = cx.class_name(module);
                cx.warn(&format!("{name} has ancestors, but Refinement#import_methods doesn't import their methods"))?;
            }
        }
        let active = cx.caller_code().map(|code| code.scope().refinements.to_vec()).unwrap_or_default();
        for module in modules.iter().filter_map(|it| it.downcast::<super::ClassData>()) {
            for index in 0.. {
                let Some((_, method)) = cx.methods_of(module).get_index(index) else { break };
                let (MethodBody::Code(code), false) = (method.body(), method.is_builtin()) else {
                    let name = format!("{}#{}", cx.class_name(module), cx.text(method.name));
                    raise!(cx, ArgumentError, "Can't import method which is not defined with Ruby code: {name}");
                };
                let scope = code.scope().refined_by(cx, active.clone());
                let body = MethodBody::Code(cx.new_code(code.body.clone(), scope, None, Some(this)));
                cx.add_method(cx.copy_method(method, |entry| {
                    (entry.owner, entry.definer) = (this, this);
                    entry.replace_body(body);
                }))?;
            }
        }
        Ok(this)
    }
}
