//! `prism/prism`, the native half of Prism, on the copy that the compiler uses.
//!
//! The Ruby half is the user's, and is seldom of the same version. It reads only its own version's serialization, so the
//! nodes are built directly, and `prism/prism.rb` adapts the few whose fields differ.

mod nodes;
mod parser;
mod tree;

use std::ffi::CString;

use lazuli_interp::compile::with_room_to_parse;
use lazuli_interp::{Array, Block, Cx, Encoding, IntoValue, Result, Str, Value, methods, raise};
use ruby_prism::StringQuery;

use self::parser::{Diagnostic, Parsed, Settings};
use self::tree::{Builder, Field, packed};

pub fn define(cx: &mut Cx) -> Result<()> {
    cx.define_builtins(Prism::METHODS);
    Ok(())
}

/// From an Array in the order of the fields.
fn read_settings(cx: &mut Cx, given: Array) -> Result<Settings> {
    let bytes = |cx: &mut Cx, text: Value| cx.to_str(text).map(|text| text.as_bytes(cx).to_vec());
    let name = |cx: &mut Cx, at| match CString::new(bytes(cx, given.at(at))?) {
        Ok(name) => Ok(name),
        Err(_) => raise!(cx, ArgumentError, "string contains null byte"),
    };
    let mut scopes = Vec::new();
    for scope in cx.to_ary(given.at(9))?.iter() {
        let scope = cx.to_ary(scope)?;
        let locals = scope.iter().skip(1).map(|local| bytes(cx, local)).collect::<Result<_>>()?;
        scopes.push((cx.to_i64(scope.at(0))? as u8, locals));
    }
    Ok(Settings {
        path: name(cx, 0)?,
        encoding: name(cx, 1)?,
        version: name(cx, 2)?,
        line: cx.to_i64(given.at(3))? as i32,
        frozen_string_literal: (!given.at(4).is_nil()).then(|| given.at(4).is_truthy()),
        command_line: cx.to_i64(given.at(5))? as u8,
        locks_encoding: given.at(6).is_truthy(),
        is_main_script: given.at(7).is_truthy(),
        is_partial: given.at(8).is_truthy(),
        scopes,
    })
}

/// The comments, the magic comments, the data, the errors, the warnings and the tokens, as plain Arrays.
fn findings(cx: &Cx, parsed: &Parsed, encoding: Encoding) -> [Value; 6] {
    let symbol = |name: &std::ffi::CStr| cx.intern(&name.to_string_lossy()).value();
    let comments =
        parsed.comments().into_iter().map(|(place, is_document)| cx.array(&[packed(place), Value::bool(is_document)]));
    let magic_comments = parsed.magic_comments().into_iter().map(|places| cx.array(&places.map(packed)));
    let diagnostic = |it: &Diagnostic| {
        let message = cx.string_in(it.message.to_bytes(), encoding).value();
        cx.array(&[symbol(it.kind), message, packed(it.location), it.level.into_value(cx)])
    };
    let [errors, warnings] = parsed.diagnostics().map(|all| cx.array_from(all.iter().map(diagnostic)).value());
    let tokens =
        parsed.tokens.iter().map(|it| cx.array(&[symbol(it.kind), packed(it.location), it.state.into_value(cx)]));
    let data = parsed.data().map(packed).into_value(cx);
    [
        cx.array_from(comments).value(),
        cx.array_from(magic_comments).value(),
        data,
        errors,
        warnings,
        cx.array_from(tokens).value(),
    ]
}

#[methods("Kernel")]
impl Prism {
    /// The source, the tree if there are constructors for it, and the findings.
    ///
    /// The block makes the source, from nil, the text in its encoding and its lines' offsets. Later it finds constructors.
    #[method(primitive)]
    fn prism_parse(
        cx: &mut Cx,
        _: Value,
        text: Str,
        settings: Array,
        keeps_tokens: bool,
        constructors: Value,
        block: Block,
    ) -> Result<Array> {
        /// About what the parser and the objects take for a byte of dense code.
        const MEMORY_PER_BYTE: usize = 100;
        let settings = read_settings(cx, settings)?;
        cx.check_allocation(text.len().saturating_mul(MEMORY_PER_BYTE))?;
        let text = text.as_bytes(cx).to_vec();
        cx.check_room_to_parse(&text)?;
        let parsed = match with_room_to_parse(&text, cx.stack.limit, |_| Parsed::new(&text, &settings, keeps_tokens)) {
            Ok(parsed) => parsed,
            Err(why) => raise!(cx, ArgumentError, "{why}"),
        };
        let encoding = Encoding::find(parsed.encoding().to_bytes()).unwrap_or(Encoding::BINARY);
        let offsets = parsed.line_offsets().to_vec().into_value(cx);
        let source = cx.yield_to(block, &[Value::NIL, cx.string_in(&text, encoding).value(), offsets])?;
        let tree = match constructors.as_hash() {
            Some(constructors) => {
                parsed.root().build(&mut Builder { cx, source, encoding, constructors, find_constructor: block })?
            }
            None => Value::NIL,
        };
        Ok(cx.array_from([source, tree].into_iter().chain(findings(cx, &parsed, encoding))))
    }

    /// Whether it is a local's name, a constant's and a method's. Nil if the encoding cannot be that of a source.
    #[method(primitive)]
    fn prism_classify(cx: &mut Cx, _: Value, name: Str) -> Option<Vec<bool>> {
        let query = StringQuery::new(name.as_bytes(cx)).encoding(name.encoding().name());
        [query.is_local(), query.is_constant(), query.is_method_name()].into_iter().map(|answer| answer.ok()).collect()
    }
}
