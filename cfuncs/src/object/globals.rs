//! Listing global variables, and watching assignments to them.

use lazuli_interp::{Array, Block, Core, Cx, Result, Sym, Value, methods, raise};

#[methods("Kernel")]
impl Globals {
    #[method(module_function)]
    fn global_variables(cx: &Cx, _: Value) -> Vec<Sym> {
        let mut names = cx.global_names();
        names.extend((1..=9).map(|group| cx.intern(&format!("${group}"))));
        names.sort_unstable();
        names.dedup();
        names
    }

    #[method(module_function)]
    fn trace_var(
        cx: &mut Cx,
        this: Value,
        name: Sym,
        command: Option<Value>,
        block: Option<Block>,
    ) -> Result<Option<Array>> {
        let Some(command) = command.or_else(|| block.map(|block| cx.to_proc(block).value())) else {
            raise!(cx, ArgumentError, "tried to create Proc object without a block");
        };
        if command.is_nil() {
            return Globals::untrace_var(cx, this, name, None);
        }
        let entry = cx.global_entry(name);
        let watchers = entry.watchers().unwrap_or_else(|| cx.array(&[]));
        watchers.unshift(cx, command);
        entry.set_watchers(Some(watchers));
        cx.announce(lazuli_interp::abi::Change::Everything);
        Ok(None)
    }

    #[method(module_function)]
    fn untrace_var(cx: &mut Cx, _: Value, name: Sym, command: Option<Value>) -> Result<Option<Array>> {
        if !cx.global_names().contains(&name) {
            let message = format!("undefined global variable {}", cx.text(name));
            return Err(cx.name_error(Core::NameError, message, name, Value::NIL));
        }
        let entry = cx.global_entry(name);
        let watchers = entry.watchers().unwrap_or_else(|| cx.array(&[]));
        let Some(command) = command.and_then(Value::non_nil) else {
            entry.set_watchers(None);
            return Ok(Some(watchers));
        };
        Ok(watchers.iter().position(|it| it == command).map(|at| {
            watchers.splice(cx, at..at + 1, &[]);
            cx.array(&[command])
        }))
    }
}
