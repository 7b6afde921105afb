//! Reads the declarations in `src/api`.
//!
//! | In | Is part of the API |
//! |---|---|
//! | `.rs` | each `pub fn` whose name starts with `rb_`, `ruby_` or `lazuli_`. One that takes `&mut Cx` may raise. |
//! | `.rb` | each `def` with such a name. A comment before it gives its C types, unless they are all VALUE. |
//! | `variables.txt` | a variable in each line, with the Ruby for its value |
//!
//! A line `C: other_name` in a function's comment gives it a second name.

use std::path::{Path, PathBuf};

use quote::ToTokens;

use crate::types;

#[derive(Clone, Copy, PartialEq)]
pub enum Context {
    None,
    Shared,
    /// It may run Ruby and raise.
    Exclusive,
}

#[derive(Clone)]
pub enum Body {
    /// Its path.
    Rust(String),
    /// The place of its method, and whether that takes the block of the running C function.
    Ruby(usize, bool),
}

#[derive(Clone)]
pub struct Function {
    pub name: String,
    pub context: Context,
    /// These and the result are Rust types.
    pub parameters: Vec<String>,
    pub result: String,
    pub is_fallible: bool,
    pub body: Body,
}

pub struct RubyMethod {
    pub name: String,
    pub text: String,
    pub path: String,
    pub line: usize,
}

#[derive(Default)]
pub struct Api {
    pub functions: Vec<Function>,
    pub methods: Vec<RubyMethod>,
    pub variables: Vec<String>,
}

fn is_exported(name: &str) -> bool {
    ["rb_", "ruby_", "lazuli_"].iter().any(|prefix| name.starts_with(prefix))
}

fn text_of(tokens: &impl ToTokens) -> String {
    let text = tokens.to_token_stream().to_string().replace(' ', "");
    text.replace("&mut", "&mut ").replace("*mut", "*mut ").replace("*const", "*const ").replace("&'static", "&'static ")
}

impl Api {
    fn export(&mut self, function: Function, comment: &str) {
        let lists = comment.split("C: ").skip(1).map(|rest| rest.split(['"', '\n']).next().unwrap_or_default());
        for alias in lists.flat_map(|list| list.split(", ")) {
            self.functions.push(Function { name: alias.into(), ..function.clone() });
        }
        self.functions.push(function);
    }

    fn read_rust(&mut self, module: &str, text: &str) {
        for item in syn::parse_file(text).unwrap_or_else(|error| panic!("{module}.rs: {error}")).items {
            let syn::Item::Fn(item) = item else { continue };
            let name = item.sig.ident.to_string();
            if !is_exported(&name) {
                continue;
            }
            let type_of = |input: &syn::FnArg| match input {
                syn::FnArg::Typed(it) => text_of(&it.ty),
                syn::FnArg::Receiver(_) => unreachable!("it is not a method"),
            };
            let mut parameters: Vec<_> = item.sig.inputs.iter().map(type_of).collect();
            let context = match parameters.first().map(String::as_str) {
                Some("&mut Cx") => Context::Exclusive,
                Some("&Cx") => Context::Shared,
                _ => Context::None,
            };
            parameters.drain(..usize::from(context != Context::None));
            let output = text_of(&item.sig.output);
            let output = output.strip_prefix("->").unwrap_or("()");
            let fallible = output.strip_prefix("Result<").and_then(|rest| rest.strip_suffix('>'));
            let (result, is_fallible) = (fallible.unwrap_or(output).into(), fallible.is_some());
            let comment: String = item.attrs.iter().map(|it| it.to_token_stream().to_string()).collect();
            let body = Body::Rust(format!("crate::api::{module}::{name}"));
            self.export(Function { name, context, parameters, result, is_fallible, body }, &comment);
        }
    }

    fn read_ruby(&mut self, path: &Path, text: &str) {
        let lines: Vec<_> = text.lines().collect();
        for (first, head) in lines.iter().enumerate().filter_map(|(at, line)| Some((at, line.strip_prefix("def ")?))) {
            let is_inside = |line: &&&str| line.is_empty() || line.starts_with(' ') || ["end", "ensure"].contains(line);
            let rest = lines[first + 1..].iter().take_while(|line| is_inside(line) || line.starts_with("rescue"));
            let text = lines[first..=first + rest.count()].join("\n");
            let comment: Vec<_> =
                lines[..first].iter().rev().take_while(|line| line.starts_with('#')).copied().collect();
            let name = head.split(['(', ' ']).next().unwrap_or_default().to_owned();
            if is_exported(&name) {
                let list = head[name.len()..].strip_prefix('(').and_then(|rest| rest.split(')').next());
                let function = ruby_function(&name, list.unwrap_or_default(), &comment, self.methods.len());
                self.export(function, &comment.join("\n"));
            }
            let path = format!("<internal:capi>/{}", path.file_name().unwrap_or_default().display());
            self.methods.push(RubyMethod { name, text, path, line: first + 1 });
        }
    }

    fn read_variables(&mut self, text: &str) {
        let (names, values): (Vec<_>, Vec<_>) = text.lines().filter_map(|line| line.split_once(' ')).unzip();
        self.variables = names.into_iter().map(String::from).collect();
        let text = format!("def variables = [{}]", values.join(", "));
        self.methods.push(RubyMethod { name: "variables".into(), text, path: "<internal:capi>".into(), line: 1 });
    }
}

fn ruby_function(name: &str, list: &str, comment: &[&str], method: usize) -> Function {
    let (blocks, named): (Vec<_>, Vec<_>) = list.split_terminator(", ").partition(|it| it.starts_with('&'));
    let declared = comment.iter().find_map(|line| line.strip_prefix("# (")?.split_once(") -> "));
    let (parameters, result) = match declared {
        Some((list, result)) => (list.split_terminator(", ").map(types::from_c).collect(), types::from_c(result)),
        None => (vec!["Value".to_owned(); named.len()], "Value".into()),
    };
    assert_eq!(parameters.len(), named.len(), "{name} needs a type for each parameter");
    let body = Body::Ruby(method, !blocks.is_empty());
    Function { name: name.into(), context: Context::Exclusive, parameters, result, is_fallible: true, body }
}

pub fn read(files: &[PathBuf]) -> Api {
    let mut api = Api::default();
    for path in files {
        let text = std::fs::read_to_string(path).expect("the file is readable");
        match path.extension().and_then(|it| it.to_str()) {
            Some("rs") => api.read_rust(&path.file_stem().unwrap_or_default().to_string_lossy(), &text),
            Some("rb") => api.read_ruby(path, &text),
            _ => api.read_variables(&text),
        }
    }
    api
}
