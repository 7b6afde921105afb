//! Compiles Prism's tree to bytecode, in one pass, with no VM at hand.

mod assignment;
mod call;
mod control;
mod coverage;
mod defined;
mod diagnostics;
mod emit;
mod expression;
mod handlers;
mod jumps;
mod limits;
mod lines;
mod literal;
mod pattern;
mod regexp;
mod scope;

use std::sync::Arc;

use ruby_prism::{CommandLineFlag, ConstantId, Node, ScopeForwardingFlag};

use crate::Encoding;
use crate::bytecode::{Body, BodyKind, Source, Text};
use crate::halt::HostLimits;
pub use coverage::{Plan, Site, Span};
use emit::{Buffers, Unit};
use limits::Allowance;
pub(crate) use limits::compile_with_room;
pub use limits::with_room_to_parse;
use lines::Lines;
pub use regexp::{RegexpCheck, RegexpLiteral};
pub(crate) use scope::symbol_block;

#[derive(Clone)]
pub struct Options<'a> {
    pub path: &'a str,
    pub real_path: Option<&'a str>,
    pub line: i32,
    /// Unless a magic comment names another.
    pub encoding: Encoding,
    pub frozen_string_literal: Option<bool>,
    /// The label of a file's own frame.
    pub label: &'a str,
    /// Part of the core library, where `x.__name` calls a primitive and `@__name` is a hidden variable.
    pub is_builtin: bool,
    /// For `eval`: the bodies of the scopes around it, innermost first.
    pub enclosing: Vec<Arc<Body>>,
    pub stack_limit: usize,
    /// Tells its flip-flops from those of other texts that run in the same scope.
    pub serial: i64,
    /// Which of the flags `-n`, `-p`, `-a` and `-l` wrap the program in a loop over its input, as letters.
    pub line_loop: &'a str,
    pub check_regexp: Option<RegexpCheck>,
    pub coverage: Option<Plan>,
    pub host_limits: Option<HostLimits>,
}

impl<'a> Options<'a> {
    pub fn new(path: &'a str) -> Options<'a> {
        Options {
            path,
            real_path: None,
            line: 1,
            encoding: Encoding::UTF_8,
            frozen_string_literal: None,
            label: "<top (required)>",
            is_builtin: false,
            enclosing: Vec::new(),
            stack_limit: 0,
            serial: 0,
            line_loop: "",
            check_regexp: None,
            coverage: None,
            host_limits: None,
        }
    }
}

#[derive(Clone)]
pub struct Compiled {
    pub body: Arc<Body>,
    pub warnings: Vec<Warning>,
    pub encoding: Encoding,
    /// Where the text after `__END__` starts.
    pub data_offset: Option<usize>,
    /// What each of its counters stands for, if coverage is measured.
    pub sites: Vec<Site>,
}

#[derive(Clone)]
pub struct Warning {
    pub line: i32,
    pub message: String,
    pub is_verbose: bool,
}

pub struct Error {
    pub message: String,
    /// A magic comment names no usable encoding.
    pub is_encoding: bool,
}

/// Where an expression's value goes; nowhere if it is not used.
type Dest = Option<crate::bytecode::Register>;

struct Compiler<'pr> {
    /// The body being compiled, and those that it is nested in.
    unit: Unit<'pr>,
    outer: Vec<Unit<'pr>>,
    /// The scopes around an `eval`, innermost first.
    enclosing: &'pr [Arc<Body>],
    /// Those of finished bodies, for the next ones.
    spare_buffers: Vec<Buffers>,
    source: Arc<Source>,
    lines: Lines,
    encoding: Encoding,
    allowance: Allowance,
    /// The first thing that could not be compiled, with its line.
    failure: Option<(i32, String)>,
    warnings: Vec<Warning>,
    check_regexp: Option<RegexpCheck>,
    flip_flops: i64,
    sites: Option<coverage::Sites>,
    /// `Unit::outward_jumps` of the body that was finished last.
    child_jumps: Vec<jumps::Jump>,
}

pub fn compile(text: &[u8], options: &Options) -> Result<Compiled, Error> {
    let encoding = diagnostics::source_encoding(text)?.unwrap_or(options.encoding);
    let parse_options = parse_options(options).build();
    let parsed = ruby_prism::parse_with_options(text, &parse_options);
    if parsed.is_failure() {
        return Err(diagnostics::syntax_error(&parsed, options));
    }
    let (path, real_path) = (options.path.into(), options.real_path.map(Into::into));
    let source = Arc::new(Source { path, real_path, is_builtin: options.is_builtin });
    let kind = if options.enclosing.is_empty() { BodyKind::File } else { BodyKind::Eval };
    let mut compiler = Compiler {
        unit: Unit::new(
            Body::new(kind, Text::new(options.label, Encoding::UTF_8), source.clone(), options.line),
            Buffers::default(),
        ),
        outer: Vec::new(),
        enclosing: &options.enclosing,
        spare_buffers: Vec::new(),
        source,
        lines: Lines::new(text, options.line),
        encoding,
        allowance: Allowance::new(text, options),
        failure: None,
        warnings: diagnostics::warnings(&parsed),
        check_regexp: options.check_regexp,
        child_jumps: Vec::new(),
        sites: options.coverage.map(coverage::Sites::new),
        flip_flops: options.serial << 20,
    };
    compiler.program(&parsed.node());
    if let Some((line, message)) = compiler.failure {
        return Err(Error { message: format!("{}:{line}: {message}", options.path), is_encoding: false });
    }
    let after_marker =
        |start: usize| text[start..].iter().position(|&byte| byte == b'\n').map_or(text.len(), |at| start + at + 1);
    Ok(Compiled {
        body: Arc::new(compiler.unit.finish().0),
        warnings: compiler.warnings,
        sites: compiler.sites.map(|sites| sites.all).unwrap_or_default(),
        encoding,
        data_offset: parsed.data_loc().map(|location| after_marker(location.start() as usize)),
    })
}

fn parse_options(options: &Options) -> ruby_prism::Options {
    // Prism takes no scope from beyond the innermost method or file, and wants an empty one for the code itself.
    let matters = |body: &&Arc<Body>| body.kind != BodyKind::Eval || !body.locals.is_empty();
    let scopes = options.enclosing.iter().rev().filter(matters).map(|body| {
        let has = |name: &[u8]| body.local_named(name).is_some();
        let forwarding = [
            (has(b"*") && !has(b"..."), ScopeForwardingFlag::Positionals),
            (has(b"**") && !has(b"..."), ScopeForwardingFlag::Keywords),
            (has(b"&") && !has(b"..."), ScopeForwardingFlag::Block),
            (has(b"..."), ScopeForwardingFlag::All),
        ];
        let names =
            body.locals.iter().filter(|it| it.is_identifier() && !scope::is_numbered(it)).map(|it| it.bytes.to_vec());
        let forwarding = forwarding.into_iter().filter_map(|(is_on, flag)| is_on.then_some(flag));
        ruby_prism::Scope::default().locals(names.collect()).forwarding(forwarding.collect())
    });
    let own = (!options.enclosing.is_empty()).then(ruby_prism::Scope::default);
    let flags =
        [('a', CommandLineFlag::A), ('l', CommandLineFlag::L), ('n', CommandLineFlag::N), ('p', CommandLineFlag::P)];
    ruby_prism::Options::default()
        .command_line(flags.into_iter().filter(|it| options.line_loop.contains(it.0)).map(|it| it.1).collect())
        .version(ruby_prism::Version::CRuby4_0)
        .filepath(&options.path.replace('\0', ""))
        .line(options.line)
        .encoding(options.encoding.name())
        .frozen_string_literal(options.frozen_string_literal)
        .scopes(scopes.chain(own).collect())
}

impl<'pr> Compiler<'pr> {
    fn program(&mut self, node: &Node<'pr>) {
        let Some(program) = node.as_program_node() else { return };
        self.declare_locals(&program.locals());
        let result = self.temporary();
        let statements: Vec<_> = program.statements().body().iter().collect();
        // With `-n`, the parser has put the whole program inside a loop.
        let looped: Vec<_> = statements
            .iter()
            .filter_map(|it| it.as_while_node()?.statements())
            .flat_map(|it| it.body().iter())
            .collect();
        for early in statements.iter().chain(&looped).filter_map(Node::as_pre_execution_node) {
            self.begin_block(&early);
        }
        self.sequence(statements.into_iter(), Some(result));
        self.emit_return(result);
    }

    /// `BEGIN { … }`, after those that are nested in it.
    fn begin_block(&mut self, node: &ruby_prism::PreExecutionNode<'pr>) {
        let statements = node.statements().into_iter().flat_map(|it| it.body().iter());
        for nested in statements.filter_map(|it| it.as_pre_execution_node()) {
            self.begin_block(&nested);
        }
        self.statements(node.statements(), None);
    }

    fn text(&self, id: &ConstantId) -> Text {
        Text::new(id.as_slice(), self.encoding)
    }

    fn fail(&mut self, message: impl Into<String>) {
        self.failure.get_or_insert((self.unit.line, message.into()));
    }

    fn has_failed(&self) -> bool {
        self.failure.is_some()
    }
}

/// Runs the arm for the node's type, and returns its value from the function. Falls through if there is none.
macro_rules! on_node {
    ($node:expr, |$it:ident| { $($($cast:ident)|+ => $arm:expr,)* }) => {$($(
        // An arm may say `Some(…)` around its work, to report that the node has been compiled.
        #[allow(unused_variables, clippy::unit_arg)]
        if let Some($it) = $node.$cast() {
            return $arm;
        }
    )+)*};
}
use on_node;
