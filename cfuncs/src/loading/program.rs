//! Running the main program, with what the command line says about it.

use lazuli_interp::compile::Options;
use lazuli_interp::model::global::read_only;
use lazuli_interp::{Args, Block, Cx, Encoding, Result, Sym, Value, methods, raise};

#[derive(Default)]
pub struct Program {
    /// As `$0` and `__FILE__` show it.
    pub path: String,
    /// Only a program that comes from a file has one.
    pub real_path: Option<String>,
    pub text: Vec<u8>,
    pub arguments: Vec<Vec<u8>>,
    pub load_path: Vec<String>,
    pub requires: Vec<String>,
    /// Ruby statements that flags stand for, run before anything else.
    pub settings: Vec<String>,
    pub only_checks_syntax: bool,
    /// Which of `-n`, `-p`, `-a` and `-l` were given, as letters.
    pub loop_switches: String,
    pub encoding: Option<Encoding>,
    pub backtrace_limit: Option<usize>,
}

impl Program {
    pub fn run(&self, cx: &mut Cx) -> Result<()> {
        crate::concurrency::signal::take_over(cx);
        cx.set_global("$0", cx.string(&self.path).value())?;
        cx.init_ivar(cx.builtin_class("Process").value(), cx.intern("argv0"), cx.string(&self.path).value().freeze());
        let arguments = cx.global("$*").and_then(|it| cx.to_ary(it))?;
        self.arguments.iter().for_each(|it| arguments.push(cx, cx.string(it).value()));
        for folder in &self.load_path {
            let absolute = std::path::absolute(folder).unwrap_or_else(|_| folder.into());
            super::add_load_path(cx, &absolute);
        }
        cx.state::<crate::object::report::BacktraceLimit>().0.set(self.backtrace_limit);
        if self.loop_switches.contains('n') {
            cx.define_builtins(LineEditing::METHODS);
        }
        // The library `pp` defines this method again, and counts on there being no warning.
        if let Some(method) = cx.methods_of(cx.builtin_class("Kernel")).get(&cx.intern("pp")) {
            method.is_aliased.set(true);
        }
        for setting in &self.settings {
            let body = cx.compile(setting.as_bytes(), Options { is_builtin: true, ..Options::new(&self.path) })?.body;
            cx.run_file(body)?;
        }
        for feature in &self.requires {
            cx.call(cx.main, "require", &[cx.string(feature).value()])?;
        }
        let options = Options { label: "<main>", real_path: self.real_path.as_deref(), ..Options::new(&self.path) };
        let compiled = cx.compile(
            &self.text,
            Options { line_loop: &self.loop_switches, encoding: self.encoding.unwrap_or(options.encoding), ..options },
        )?;
        if self.only_checks_syntax {
            return cx.call(cx.main, "puts", &[cx.string("Syntax OK").value()]).map(drop);
        }
        if let Some(offset) = compiled.data_offset {
            let (offset, path) = (cx.integer(offset as i64), self.real_path.as_ref().map(|_| cx.string(&self.path)));
            let encoding = cx.string(compiled.encoding.name()).value();
            cx.call_original(cx.main, "define_data", &[path.map_or(Value::NIL, |it| it.value()), offset, encoding])?;
        }
        crate::object::run_main(cx, compiled.body).map(drop)
    }
}

fn edit_line(cx: &mut Cx, name: &str, args: Args, block: Option<Block>) -> Result<Value> {
    let line = cx.global("$_")?;
    if line.as_str().is_none() {
        raise!(cx, TypeError, "$_ value need to be String ({} given)", cx.describe_type(line));
    }
    let edited = cx.send(line, cx.intern(name), args, block)?;
    cx.set_global("$_", edited).map(|()| edited)
}

#[methods("Kernel")]
impl LineEditing {
    #[method(module_function)]
    fn chomp(cx: &mut Cx, _: Value, args: Args, block: Option<Block>) -> Result<Value> {
        edit_line(cx, "chomp", args, block)
    }

    #[method(module_function)]
    fn chop(cx: &mut Cx, _: Value, args: Args, block: Option<Block>) -> Result<Value> {
        edit_line(cx, "chop", args, block)
    }

    #[method(module_function)]
    fn sub(cx: &mut Cx, _: Value, args: Args, block: Option<Block>) -> Result<Value> {
        edit_line(cx, "sub", args, block)
    }

    #[method(module_function)]
    fn gsub(cx: &mut Cx, _: Value, args: Args, block: Option<Block>) -> Result<Value> {
        edit_line(cx, "gsub", args, block)
    }
}

#[methods("Kernel")]
impl Switches {
    /// Also for those that scripts cannot assign.
    #[method(singleton, primitive)]
    fn set_global(cx: &mut Cx, _: Value, name: Sym, value: Value) {
        cx.global_entry(name).assign(value);
    }
}

/// The first assignment to `$0` is the start-up's own.
fn rename(cx: &mut Cx, variable: Sym, name: Value) -> Result<Value> {
    let name = cx.to_str(name)?.copy(cx);
    if !cx.global_entry(variable).stored().is_nil() {
        crate::system::set_title(cx, name);
    }
    Ok(name.value())
}

pub(super) fn define(cx: &Cx) {
    cx.define_builtins(Switches::METHODS);
    ["$-a", "$-l", "$-p"].into_iter().for_each(|name| cx.define_global(name, Value::FALSE, None, Some(read_only)));
    cx.define_global(
        "$-i",
        Value::NIL,
        Some(|cx| cx.global("$<").and_then(|it| cx.call(it, "inplace_mode", &[]))),
        Some(|cx, _, suffix| cx.global("$<").and_then(|it| cx.call(it, "inplace_mode=", &[suffix]))),
    );
    let arguments = cx.array(&[]).value();
    cx.name_builtin("ARGV", arguments);
    cx.define_global("$*", arguments, None, Some(read_only));
    cx.define_global("$0", Value::NIL, None, Some(rename));
    cx.alias_global("$PROGRAM_NAME", "$0");
    cx.define_global(
        "$$",
        Value::NIL,
        Some(|_| Ok(Value::fixnum(crate::system::process_id().into()))),
        Some(read_only),
    );
}
