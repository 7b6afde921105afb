//! `vm repl`: reads Ruby, evaluates it, and prints the result.

mod complete;
mod syntax;

use std::borrow::Cow;
use std::cell::RefCell;
use std::io::IsTerminal;
use std::path::PathBuf;

use lazuli_cfuncs::system;
use lazuli_interp::eval::Binding;
use lazuli_interp::{Core, Cx, FromValue, Gc, Result, Value, methods, raise};
use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::highlight::{CmdKind, Highlighter};
use rustyline::hint::Hinter;
use rustyline::history::FileHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{ColorMode, CompletionType, Config, Editor, Helper};

use super::hints;

/// What backtraces and `__FILE__` call the input.
pub const PATH: &str = "(repl)";
const HISTORY_ENTRIES: usize = 5000;

struct Session<'a> {
    /// The editor asks for completions through a shared reference.
    cx: RefCell<&'a mut Cx>,
    binding: Gc<Binding>,
    /// All that has been entered, so that line numbers go on counting and an error can show an earlier line.
    transcript: RefCell<String>,
    has_colour: bool,
}

impl Session<'_> {
    fn locals(&self) -> Vec<String> {
        let cx = self.cx.borrow();
        self.binding.local_names(&cx).into_iter().map(|name| cx.text(name)).collect()
    }

    fn evaluate_and_print(&self, cx: &mut Cx, input: &str) -> Result<()> {
        let line = cx.integer(self.transcript.borrow().lines().count() as i64 + 1);
        self.transcript.borrow_mut().extend([input, "\n"]);
        let arguments = [cx.string(input).value(), cx.string(PATH).value(), line];
        let result = cx.call_original(self.binding.value(), "eval", &arguments)?;
        self.binding.set_local(cx, cx.intern("_"), result);
        let can_inspect = cx.method_of(result, cx.intern("inspect")).is_some();
        let shown = if can_inspect { cx.inspect(result)?.lossy() } else { cx.default_to_s(result) };
        // `#<Name>` would look like a comment.
        let shown = if self.has_colour && !shown.contains("#<") { syntax::coloured(&shown, &[]) } else { shown };
        let output = cx.global("$stdout")?;
        cx.call(output, "write", &[cx.string(format!("=> {shown}\n")).value()]).map(drop)
    }

    /// Fails only with what is meant to end the process.
    fn answer(&self, input: &str) -> Result<()> {
        let cx = &mut **self.cx.borrow_mut();
        let outcome = self.evaluate_and_print(cx, input).map_err(|thrown| cx.take_thrown(thrown));
        system::flush_all(cx);
        let Err(reason) = outcome else { return Ok(()) };
        let is_fatal_signal = cx.is_a(reason, Core::SignalException) && !cx.is_a(reason, Core::Interrupt);
        if !cx.is_a(reason, Core::Exception) || cx.is_a(reason, Core::SystemExit) || is_fatal_signal {
            return Err(cx.rethrow(reason));
        }
        system::report(cx, reason);
        hints::show(cx, reason, (PATH, self.transcript.borrow().as_bytes()));
        Ok(())
    }
}

impl Helper for Session<'_> {}

impl Hinter for Session<'_> {
    type Hint = String;
}

impl Completer for Session<'_> {
    type Candidate = String;

    fn complete(&self, line: &str, cursor: usize, _: &rustyline::Context) -> rustyline::Result<(usize, Vec<String>)> {
        Ok(complete::candidates(&mut self.cx.borrow_mut(), self.binding, &line[..cursor]))
    }
}

impl Highlighter for Session<'_> {
    fn highlight<'l>(&self, line: &'l str, _: usize) -> Cow<'l, str> {
        syntax::coloured(line, &self.locals()).into()
    }

    fn highlight_char(&self, _: &str, _: usize, kind: CmdKind) -> bool {
        kind != CmdKind::MoveCursor
    }
}

impl Validator for Session<'_> {
    fn validate(&self, context: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        let goes_on = syntax::is_unfinished(context.input(), &self.locals());
        Ok(if goes_on { ValidationResult::Incomplete } else { ValidationResult::Valid(None) })
    }
}

/// Only what is typed at a terminal is kept.
fn history_file() -> Option<PathBuf> {
    let in_home = || Some(std::env::home_dir()?.join(".lazuli_history"));
    let file = std::env::var_os("LAZULI_HISTORY").map(PathBuf::from).or_else(in_home);
    file.filter(|file| !file.as_os_str().is_empty() && std::io::stdin().is_terminal())
}

fn new_editor(session: Session) -> rustyline::Result<Editor<Session, FileHistory>> {
    let config = Config::builder()
        .max_history_size(HISTORY_ENTRIES)?
        .completion_type(CompletionType::List)
        .color_mode(if session.has_colour { ColorMode::Enabled } else { ColorMode::Disabled });
    let mut editor = Editor::with_config(config.build())?;
    editor.set_helper(Some(session));
    Ok(editor)
}

/// Gives the editor's own failure, if that is what ended it.
fn converse(session: Session) -> Result<rustyline::Result<()>> {
    let (mut editor, mut history) = match new_editor(session) {
        Ok(editor) => (editor, history_file()),
        Err(failure) => return Ok(Err(failure)),
    };
    history.as_ref().inspect(|file| _ = editor.load_history(file));
    loop {
        let input = match editor.readline(">> ") {
            Ok(input) if input.trim().is_empty() => continue,
            Ok(input) => input,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => return Ok(Ok(())),
            Err(ReadlineError::Io(failure)) if failure.kind() == std::io::ErrorKind::InvalidData => {
                eprintln!("vm: the input is not UTF-8");
                continue;
            }
            Err(failure) => return Ok(Err(failure)),
        };
        _ = editor.add_history_entry(&input);
        if let Some(Err(failure)) = history.as_ref().map(|file| editor.append_history(file)) {
            eprintln!("vm: warning: history will not be saved: {failure}");
            history = None;
        }
        editor.helper().map_or(Ok(()), |session| session.answer(&input))?;
    }
}

#[methods("Binding")]
impl Repl {
    #[method]
    fn irb(cx: &mut Cx, binding: Gc<Binding>) -> Result<()> {
        let last = cx.intern("_");
        if binding.local(cx, last).is_none() {
            binding.set_local(cx, last, Value::NIL);
        }
        system::flush_all(cx);
        let has_colour = std::io::stdout().is_terminal() && hints::wants_colour();
        match converse(Session { cx: RefCell::new(cx), binding, transcript: RefCell::default(), has_colour })? {
            Ok(()) => Ok(()),
            Err(failure) => raise!(cx, IOError, "cannot read the terminal: {failure}"),
        }
    }
}

pub fn define(cx: &Cx) {
    cx.define_builtins(Repl::METHODS);
}

pub fn run(cx: &mut Cx) -> Result<()> {
    let (binding, _) = cx.scoped_constant(cx.core(Core::Object), cx.intern("TOPLEVEL_BINDING"))?;
    let binding = FromValue::from_value(cx, binding)?;
    Repl::irb(cx, binding)
}
