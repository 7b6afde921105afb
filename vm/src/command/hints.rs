//! What a person at a terminal gets after an error's report: its place in the source, and names near a wrong one.

use std::io::Write;
use std::ops::Range;

use lazuli_cfuncs::system;
use lazuli_interp::bytecode::{CallInfo, Opcode};
use lazuli_interp::{Code, Core, Cx, Kind, Value};
use ruby_prism::{Location, Node, Visit};

const MOST_SUGGESTIONS: usize = 3;
/// A longer line is generated or minified, and says little.
const LONGEST_LINE: usize = 400;

pub fn wants_colour() -> bool {
    std::env::var_os("NO_COLOR").is_none_or(|it| it.is_empty()) && std::env::var("TERM").as_deref() != Ok("dumb")
}

/// What a builtin without arguments gives, or nil if it fails.
fn ask(cx: &mut Cx, receiver: Value, builtin: &str) -> Value {
    cx.call_original(receiver, builtin, &[]).map_err(|thrown| cx.take_thrown(thrown)).unwrap_or_default()
}

fn text_of(cx: &Cx, name: Value) -> Option<String> {
    name.as_symbol().map(|name| cx.text(name)).or_else(|| Some(name.as_str()?.lossy()))
}

/// The Symbols and Strings in the list that a builtin gives.
pub fn names(cx: &mut Cx, receiver: Value, builtin: &str) -> Vec<String> {
    ask(cx, receiver, builtin).as_array().iter().flat_map(|it| it.iter()).filter_map(|it| text_of(cx, it)).collect()
}

pub fn methods_of(cx: &mut Cx, receiver: Value, includes_private: bool) -> Vec<String> {
    let class = cx.lookup_class(receiver).value();
    let private = if includes_private { names(cx, class, "private_instance_methods") } else { Vec::new() };
    [names(cx, class, "public_instance_methods"), private].concat()
}

pub fn constants_of(cx: &mut Cx, scope: Value) -> Vec<String> {
    names(cx, scope, "constants")
}

/// The method or constant that an instruction names.
fn name_at(code: Code, pc: u32) -> Option<Vec<u8>> {
    let op = code.body.ops.get(pc as usize)?;
    match op.code {
        Opcode::GetConstant | Opcode::GetScoped => Some(code.body.constants[op.x as usize].bytes.to_vec()),
        // `new` is compiled to several instructions.
        Opcode::Allocate => None,
        _ => Some(code.call_at(pc)?.name.bytes.to_vec()),
    }
}

/// The uses of one name on one line: where each expression ends, and the columns of its name.
struct Uses<'a> {
    name: &'a [u8],
    line: i32,
    found: Vec<(usize, Range<usize>)>,
}

impl Uses<'_> {
    fn note(&mut self, node: &Node) {
        let named = |name: ruby_prism::ConstantId, place: Option<Location>| {
            let place = place.filter(|it| name.as_slice() == self.name && it.start_line() == self.line)?;
            Some(place.start_column() as usize..place.start_column() as usize + place.as_slice().len())
        };
        let columns = (node.as_call_node().and_then(|it| named(it.name(), it.message_loc())))
            .or_else(|| named(node.as_constant_read_node()?.name(), Some(node.location())))
            .or_else(|| node.as_constant_path_node().and_then(|it| named(it.name()?, Some(it.name_loc()))));
        self.found.extend(columns.map(|columns| (node.location().end() as usize, columns)));
    }
}

impl<'pr> Visit<'pr> for Uses<'_> {
    fn visit_branch_node_enter(&mut self, node: Node<'pr>) {
        self.note(&node);
    }

    fn visit_leaf_node_enter(&mut self, node: Node<'pr>) {
        self.note(&node);
    }
}

/// Bytecode keeps no columns, so the source is parsed again. Uses of a name on a line run in the order that they end.
fn columns_of(source: &[u8], code: Code, pc: u32) -> Option<Range<usize>> {
    let (name, line) = (name_at(code, pc)?, code.body.line_at(pc));
    let mut uses = Uses { name: &name, line, found: Vec::new() };
    uses.visit(&ruby_prism::parse(source).node());
    uses.found.sort_by_key(|(end, columns)| (*end, std::cmp::Reverse(columns.start)));
    let is_same = |&other: &u32| code.body.line_at(other) == line && name_at(code, other).as_ref() == Some(&name);
    let compiled: Vec<_> = (0..code.body.ops.len() as u32).filter(is_same).collect();
    let index = match uses.found.len() {
        1 => 0,
        count => compiled.iter().position(|&it| it == pc).filter(|_| count == compiled.len())?,
    };
    Some(uses.found.swap_remove(index).1)
}

/// The line, with a mark under the call or constant that failed, or under all of it where that is in doubt.
fn marked_line(source: &[u8], code: Code, pc: u32) -> Option<String> {
    let number = code.body.line_at(pc);
    let line = source.split(|&byte| byte == b'\n').nth(usize::try_from(number).ok()?.checked_sub(1)?)?.trim_ascii_end();
    let indent = line.len() - line.trim_ascii_start().len();
    let columns = columns_of(source, code, pc).unwrap_or(indent..line.len());
    let shown = |bytes: &[u8]| String::from_utf8_lossy(bytes).replace(char::is_control, " ");
    let width = |range: Range<usize>| Some(unicode_width::UnicodeWidthStr::width(&*shown(line.get(range)?)));
    let (blanks, carets) = (width(0..columns.start)?, width(columns.start..columns.end.min(line.len()))?);
    let (on, off) = if wants_colour() { ("\x1b[1;31m", "\x1b[m") } else { ("", "") };
    let (margin, mark) = (" ".repeat(number.to_string().len()), " ".repeat(blanks) + on + &"^".repeat(carets) + off);
    (line.len() <= LONGEST_LINE).then(|| format!("\n  {number} | {}\n  {margin} | {mark}\n", shown(line)))
}

/// The name or key that was not found, and those that were there to choose from.
fn choices(cx: &mut Cx, error: Value, place: Option<(Code, u32)>) -> Option<(String, Vec<String>)> {
    let receiver = cx.ivar(error, cx.intern("receiver"))?;
    if cx.is_a(error, Core::KeyError) {
        let key = ask(cx, error, "key");
        return Some((text_of(cx, key)?, names(cx, receiver, "keys")));
    }
    let name = cx.is_a(error, Core::NameError).then(|| ask(cx, error, "name")).and_then(|it| text_of(cx, it))?;
    let call = place.and_then(|(code, pc)| code.call_at(pc));
    let mut known = Vec::new();
    if call.is_none() && receiver.kind() == Kind::Class {
        let nesting = place.iter().flat_map(|(code, _)| code.scope().nesting()).map(|class| class.value());
        let scopes = cx.array_from(nesting.chain([receiver, cx.core(Core::Object).value()]));
        scopes.iter().for_each(|scope| known.extend(constants_of(cx, scope)));
    } else {
        known = methods_of(cx, receiver, call.is_some_and(|it| it.has(CallInfo::FUNCTIONAL)));
    }
    if call.is_some_and(|it| it.has(CallInfo::VARIABLE)) {
        known.extend(names(cx, error, "local_variables"));
        known.extend(names(cx, receiver, "instance_variables"));
    }
    Some((name, known))
}

/// Those that are the fewest slips of the hand away, if that is few enough for the name's length.
fn nearest(wrong: &str, mut known: Vec<String>) -> Vec<String> {
    let distance = |name: &String| strsim::osa_distance(&wrong.to_lowercase(), &name.to_lowercase());
    known.retain(|name| name != wrong && distance(name) <= (wrong.chars().count() + 1) / 4);
    let least = known.iter().map(distance).min();
    known.retain(|name| Some(distance(name)) == least);
    known.sort();
    known.dedup();
    known.truncate(MOST_SUGGESTIONS);
    known
}

/// Follows the report of `error`, if that went to a terminal. `given` is a path and a text that need not be a file.
pub fn show(cx: &mut Cx, error: Value, given: (&str, &[u8])) {
    let is_mistake = cx.is_a(error, Core::StandardError) || cx.is_a(error, Core::NotImplementedError);
    if !is_mistake || !ask(cx, cx.core(Core::Exception).value(), "to_tty?").is_truthy() {
        return;
    }
    let place = system::place_of(cx, error);
    let marked = place.and_then(|(code, pc)| match &code.body.source {
        source if source.path == given.0 => marked_line(given.1, code, pc),
        source => marked_line(&std::fs::read(source.real_path.as_ref()?).ok()?, code, pc),
    });
    // With `did_you_mean`, the report has had its suggestions.
    let has_corrections = methods_of(cx, error, false).iter().any(|name| name == "corrections");
    let near = choices(cx, error, place)
        .filter(|_| !has_corrections)
        .map_or(Vec::new(), |(wrong, known)| nearest(&wrong, known));
    let advice = if near.is_empty() { String::new() } else { format!("Did you mean {}?\n", near.join(" or ")) };
    _ = std::io::stderr().write_all((marked.unwrap_or_default() + &advice).as_bytes());
}
