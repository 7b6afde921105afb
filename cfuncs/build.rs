//! Indexes the builtins that are written in Ruby, so that starting a VM parses none of them.
//!
//! A file holds `class` and `module` bodies. In those, `def`, `alias`, `include`, `class << self` (or `<< ENV`) and the
//! modifiers below become table entries. No other statement is allowed, since it would have to run at each start.
//!
//! | Before `def`, or alone for all that follow         | Meaning                                         |
//! |----------------------------------------------------|-------------------------------------------------|
//! | `public`, `private`, `protected`, `module_function`| as in Ruby                                      |
//! | `primitive`                                        | callable only from the library, as `__name`     |
//! | `scope`, `frame`                                   | looks at its caller's block, or at its locals   |

use std::fmt::Write;
use std::path::{Path, PathBuf};

use ruby_prism::{DefNode, Node};

#[derive(Clone, Default)]
struct Context {
    class: String,
    is_singleton: bool,
    modifiers: Vec<String>,
}

struct Definition {
    context: Context,
    names: Vec<String>,
    place: String,
}

#[derive(Default)]
struct Index {
    path: String,
    namespaces: String,
    definitions: Vec<Definition>,
    includes: String,
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

fn source(node: &Node) -> String {
    text(node.location().as_slice())
}

impl Index {
    fn place(&self, node: &Node) -> String {
        format!("path: {:?}, line: {}, text: {:?}", self.path, node.location().start_line(), source(node))
    }

    fn body(&mut self, body: Option<Node>, mut context: Context) {
        let statements = body.and_then(|body| body.as_statements_node());
        statements.iter().flat_map(|it| it.body().iter()).for_each(|node| self.statement(&node, &mut context));
    }

    fn namespace(&mut self, outer: &Context, path: &Node, kind: &str, body: Option<Node>) {
        let class = if outer.class.is_empty() { source(path) } else { format!("{}::{}", outer.class, source(path)) };
        let entry = format!("({class:?}, Namespace::{kind}),\n");
        if !self.namespaces.contains(&entry) {
            self.namespaces += &entry;
        }
        self.body(body, Context { class, ..Context::default() });
    }

    fn statement(&mut self, node: &Node, context: &mut Context) {
        if let Some(class) = node.as_class_node() {
            let kind = format!("Class({:?})", class.superclass().map_or("Object".into(), |it| source(&it)));
            return self.namespace(context, &class.constant_path(), &kind, class.body());
        }
        if let Some(module) = node.as_module_node() {
            return self.namespace(context, &module.constant_path(), "Module", module.body());
        }
        if let Some(singleton) = node.as_singleton_class_node() {
            if singleton.expression().as_constant_read_node().is_some() {
                return self
                    .body(singleton.body(), Context { class: source(&singleton.expression()), ..Context::default() });
            }
            return self
                .body(singleton.body(), Context { is_singleton: true, modifiers: Vec::new(), ..context.clone() });
        }
        if let Some(definition) = node.as_def_node() {
            return self.definition(&definition, context.clone());
        }
        if self.modifier(node, context).or_else(|| self.alias(node, context)).is_none() {
            println!("cargo::error={}: not a definition: {}", self.path, source(node));
        }
    }

    fn definition(&mut self, node: &DefNode, mut context: Context) {
        context.is_singleton |= node.receiver().is_some();
        self.definitions.push(Definition {
            context,
            names: vec![text(node.name().as_slice())],
            place: self.place(&node.as_node()),
        });
    }

    fn modifier(&mut self, node: &Node, context: &mut Context) -> Option<()> {
        let call = node.as_call_node().filter(|call| call.receiver().is_none())?;
        let (name, argument) = (text(call.name().as_slice()), call.arguments().and_then(|it| it.arguments().first()));
        let is_modifier =
            ["public", "private", "protected", "module_function", "primitive", "scope", "frame"].contains(&&*name);
        match argument {
            Some(module) if name == "include" => {
                _ = writeln!(self.includes, "({:?}, {:?}),", context.class, source(&module));
            }
            None if is_modifier => context.modifiers = vec![name],
            Some(inner) if is_modifier && (inner.as_def_node().is_some() || inner.as_call_node().is_some()) => {
                let mut modified = context.clone();
                modified.modifiers.push(name);
                self.statement(&inner, &mut modified);
            }
            _ => return None,
        }
        Some(())
    }

    fn alias(&mut self, node: &Node, context: &Context) -> Option<()> {
        let alias = node.as_alias_method_node()?;
        let [new, old] =
            [alias.new_name(), alias.old_name()].map(|name| source(&name).trim_start_matches(':').to_string());
        let is_sibling = |it: &Context| it.class == context.class && it.is_singleton == context.is_singleton;
        self.definitions.iter_mut().rfind(|it| is_sibling(&it.context) && it.names.contains(&old))?.names.push(new);
        Some(())
    }
}

impl Definition {
    fn entry(&self) -> String {
        let Context { class, is_singleton, modifiers } = &self.context;
        let last_of = |names: &[&str]| modifiers.iter().rfind(|it| names.contains(&it.as_str())).map(String::as_str);
        let is_initializer = self.names[0].starts_with("initialize") || self.names[0] == "respond_to_missing?";
        let table = if *is_singleton { "Singleton" } else { "Instance" };
        let placement = match last_of(&["public", "private", "protected", "module_function", "primitive"]) {
            Some("primitive") => if *is_singleton { "SingletonPrimitive" } else { "Primitive" }.into(),
            Some("module_function") if !is_singleton => "ModuleFunction".into(),
            Some("protected") => format!("{table}(Visibility::Protected)"),
            modifier if modifier == Some("private") || is_initializer => format!("{table}(Visibility::Private)"),
            _ => format!("{table}(Visibility::Public)"),
        };
        let frame_use =
            last_of(&["scope", "frame"]).map_or("None", |it| if it == "frame" { "Locals" } else { "Scope" });
        let Definition { names, place, .. } = self;
        format!(
            "RubyBuiltin {{ class: {class:?}, names: &{names:?}, placement: Placement::{placement}, \
             frame_use: FrameUse::{frame_use}, {place}, body: OnceLock::new() }},\n"
        )
    }
}

fn ruby_files(folder: &Path, found: &mut Vec<PathBuf>) {
    for path in folder.read_dir().expect("the source folder is readable").flatten().map(|entry| entry.path()) {
        if path.is_dir() {
            ruby_files(&path, found);
        } else if path.extension().is_some_and(|extension| extension == "rb") {
            found.push(path);
        }
    }
}

fn main() {
    println!("cargo::rerun-if-changed=src");
    let (mut files, mut index) = (Vec::new(), Index::default());
    ruby_files(Path::new("src"), &mut files);
    files.sort();
    for file in files {
        let bytes = std::fs::read(&file).expect("the source file is readable");
        let parsed = ruby_prism::parse(&bytes);
        for error in parsed.errors() {
            println!("cargo::error={}:{}: {}", file.display(), error.location().start_line(), text(error.message()));
        }
        index.path = format!("<internal:{}>", file.strip_prefix("src").unwrap_or(&file).with_extension("").display());
        index.body(parsed.node().as_program_node().map(|program| program.statements().as_node()), Context::default());
    }
    let Index { namespaces, definitions, includes, .. } = index;
    let (count, methods) = (definitions.len(), definitions.iter().map(Definition::entry).collect::<String>());
    let tables = format!(
        "const NAMESPACES: &[(&str, Namespace)] = &[{namespaces}];\n\
         static METHODS: [RubyBuiltin; {count}] = [{methods}];\n\
         const INCLUDES: &[(&str, &str)] = &[{includes}];\n"
    );
    let out = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    std::fs::write(out.join("prelude.rs"), tables).expect("the build folder is writable");
}
