//! The `vm` command: reads the flags and the program, runs it, and ends the process.

mod flags;
mod gc;
mod hints;
mod jit;
mod profile;
mod repl;

use std::io::{IsTerminal, Read, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use corosensei::stack::DefaultStack;
use flags::{Flags, Request};
use lazuli_cfuncs::loading::Program;
use lazuli_cfuncs::system::{self, Ending};
use lazuli_interp::error::field;
use lazuli_interp::halt::Halt;
use lazuli_interp::{Core, Cx, Thrown, Value};

const STACK_BYTES: usize = 64 << 20;

pub fn main() -> ! {
    let ending = carry_out().unwrap_or_else(|complaint| {
        _ = writeln!(std::io::stderr(), "vm: {complaint}");
        Ending::Status(1)
    });
    ending.exit()
}

fn carry_out() -> Result<Ending, String> {
    let mut flags = Flags::parse(std::env::args_os().map(OsStringExt::into_vec))?;
    let show = |text: &str| _ = writeln!(std::io::stdout(), "{}", text.trim_end());
    match flags.request {
        Request::Help => show(include_str!("help.txt")),
        Request::Version | Request::VersionAndRun => show(&system::description()),
        Request::Run | Request::Repl => {}
    }
    let is_given = flags.script.is_some() || !flags.lines.is_empty();
    match flags.request {
        Request::Run if !is_given && flags.allows_repl() && std::io::stdin().is_terminal() => {
            flags.request = Request::Repl;
        }
        Request::Repl if is_given => return Err("repl takes no program; load one with -r".into()),
        Request::Run | Request::Repl => {}
        Request::VersionAndRun if is_given => {}
        _ => return Ok(Ending::Status(0)),
    }
    let program = read_program(&mut flags)?;
    flags.profile.prepare()?;
    // The main thread stays the VM's, so that signals and `fork` need no care for another.
    let stack = DefaultStack::new(STACK_BYTES).map_err(|failure| format!("cannot make a stack: {failure}"))?;
    Ok(corosensei::on_stack(stack, || run(&flags, &program)))
}

fn read_program(flags: &mut Flags) -> Result<Program, String> {
    let mut text = Vec::new();
    let (path, real_path) = match flags.script.take().filter(|path| !path.is_empty() && path != b"-") {
        _ if flags.request == Request::Repl => (repl::PATH.into(), None),
        _ if !flags.lines.is_empty() => {
            text = std::mem::take(&mut flags.lines);
            ("-e".into(), None)
        }
        None => {
            std::io::stdin().read_to_end(&mut text).map_err(|failure| unreadable("-", &failure))?;
            ("-".into(), None)
        }
        Some(name) if is_gem_command(&name) => {
            let name = String::from_utf8_lossy(&name).into_owned();
            text = format!("require 'lazuli/gems/commands'; Gem::Commands.run('{name}')").into();
            // They use private parts of the original libraries.
            flags.prefers_builtin = false;
            (name, None)
        }
        Some(path) => {
            let (shown, path) = (String::from_utf8_lossy(&path).into_owned(), std::ffi::OsStr::from_bytes(&path));
            text = std::fs::read(path).map_err(|failure| unreadable(&shown, &failure))?;
            (shown, Some(std::fs::canonicalize(path).unwrap_or(path.into()).to_string_lossy().into_owned()))
        }
    };
    let text = flags.apply_to_source(text)?;
    // Under Bundler, RubyGems requires this at each start, even of a child whose RUBYOPT has been replaced.
    if let Some(setup) = std::env::var("BUNDLER_SETUP").ok().filter(|it| !it.is_empty() && !flags.omits_gems) {
        flags.program.requires.insert(0, setup);
    }
    Ok(Program { path, real_path, text, ..std::mem::take(&mut flags.program) })
}

/// Whether a script's name stands for a command of RubyGems or Bundler. A file of that name comes first.
fn is_gem_command(name: &[u8]) -> bool {
    matches!(name, b"gem" | b"bundle" | b"bundler") && !Path::new(std::ffi::OsStr::from_bytes(name)).is_file()
}

fn unreadable(path: &str, failure: &std::io::Error) -> String {
    let description = failure.to_string();
    format!("{} -- {path} (LoadError)", description.split(" (os error").next().unwrap_or_default())
}

fn run(flags: &Flags, program: &Program) -> Ending {
    // The process ends next, which frees everything faster than dropping would.
    let cx = Box::leak(Cx::new(flags.gc.clone()));
    cx.enter(STACK_BYTES - (1 << 20), |cx| {
        let mut recording = None;
        lazuli_jit::define(cx);
        lazuli_profiler::define(cx);
        lazuli_profiler::Profiler::of(cx).set_program(&program.path, &program.text);
        lazuli_stdlib::offer(cx);
        lazuli_extensions::offer(cx);
        lazuli_stdlib::serve_as_ruby(cx);
        let outcome = lazuli_cfuncs::define(cx).and_then(|()| {
            recording = flags.jit.install(cx)?;
            flags.profile.start(cx)?;
            cx.verbose = flags.verbose;
            cx.frozen_string_literal = flags.frozen_string_literal;
            if flags.prefers_builtin {
                lazuli_stdlib::prefer_built_in(cx);
            }
            if !flags.omits_did_you_mean {
                lazuli_stdlib::offer_did_you_mean(cx);
            }
            repl::define(cx);
            program.run(cx)?;
            if flags.request == Request::Repl { repl::run(cx) } else { Ok(()) }
        });
        let outcome = if cx.halted() == Some(Halt::Fault) { Err(fault_as_exception(cx)) } else { outcome };
        let failure = outcome.err().map(|thrown| cx.take_thrown(thrown));
        let outcome = failure.map_or(Ok(()), |reason| Err(cx.rethrow(reason)));
        let ending = system::finish(cx, outcome);
        failure.inspect(|&error| hints::show(cx, error, (&program.path, &program.text)));
        flags.jit.report(cx, recording);
        if flags.shows_gc_stats {
            gc::report(cx);
        }
        ending
    })
}

/// Ends the halt after a builtin's panic, so that the program's output is flushed and the fault reported.
fn fault_as_exception(cx: &mut Cx) -> Thrown {
    let (exception, backtrace) = (cx.new_exception(Core::Exception, cx.fault()), cx.halt_backtrace());
    exception.set_field(field::LOCATIONS, backtrace.map_or(Value::NIL, |it| it.value()));
    lazuli_cfuncs::hosting::recover(cx);
    cx.rethrow(exception.value())
}
