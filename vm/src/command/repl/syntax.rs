//! What the parser tells the editor: whether the input goes on, and how to colour it.

use ruby_prism::{Location, Node, Visit};

/// Colouring parses the whole input at every key.
const LONGEST_COLOURED: usize = 16 << 10;

pub const KEYWORDS: &str = "BEGIN END __FILE__ __LINE__ __method__ alias and begin break case class def defined? do else \
                            elsif end ensure false for if in module next nil not or redo rescue retry return self super \
                            then true undef unless until when while yield";

// Each is the parameter of a terminal's SGR sequence.
const PLAIN: u8 = 0;
const TEXT: u8 = 31;
const KEYWORD: u8 = 32;
const SYMBOL: u8 = 33;
const NUMBER: u8 = 34;
const CONSTANT: u8 = 35;
const VARIABLE: u8 = 36;
const COMMENT: u8 = 90;

/// Which names are locals decides, for one, whether `a /2` starts a regexp.
pub fn options(locals: &[String]) -> ruby_prism::Options {
    let scope = ruby_prism::Scope::default().locals(locals.iter().map(|name| name.as_bytes().to_vec()).collect());
    ruby_prism::Options::default().scopes(vec![scope, ruby_prism::Scope::default()])
}

/// Whether more lines could make `input` valid. A mistake that none could mend is reported at once.
pub fn is_unfinished(input: &str, locals: &[String]) -> bool {
    let (text, options) = (format!("{input}\n"), options(locals).build());
    let parsed = ruby_prism::parse_with_options(text.as_bytes(), &options);
    let (mut wants_more, mut is_hopeless) = (false, false);
    for error in parsed.errors() {
        let message = String::from_utf8_lossy(error.message());
        // A list of parameters may go on after its comma.
        let is_stray = message.starts_with("unexpected") && !message.starts_with("unexpected `,`");
        let is_at_end = error.location().start() as usize >= input.trim_end().len();
        wants_more |=
            is_at_end || ["end of file", "unterminated", "to close the"].iter().any(|it| message.contains(it));
        is_hopeless |= is_stray && !is_at_end;
    }
    let is_continued =
        input.ends_with(" \\") && parsed.comments().all(|it| (it.location().end() as usize) < input.len());
    (wants_more || is_continued) && !is_hopeless
}

/// A colour for each byte.
struct Painter(Vec<u8>);

impl Painter {
    fn paint(&mut self, place: &Location, colour: u8) {
        self.0.iter_mut().take(place.end() as usize).skip(place.start() as usize).for_each(|it| *it = colour);
    }

    fn paint_node(&mut self, node: &Node) {
        let colour = match node {
            Node::StringNode { .. } | Node::XStringNode { .. } | Node::RegularExpressionNode { .. } => TEXT,
            Node::InterpolatedStringNode { .. } | Node::InterpolatedRegularExpressionNode { .. } => TEXT,
            Node::SymbolNode { .. } | Node::InterpolatedSymbolNode { .. } => SYMBOL,
            Node::IntegerNode { .. } | Node::FloatNode { .. } | Node::RationalNode { .. } => NUMBER,
            Node::ConstantReadNode { .. } => CONSTANT,
            Node::InstanceVariableReadNode { .. } | Node::GlobalVariableReadNode { .. } => VARIABLE,
            Node::EmbeddedStatementsNode { .. } => PLAIN,
            _ => return,
        };
        self.paint(&node.location(), colour);
    }

    fn paint_keywords(&mut self, text: &str) {
        let mut start = 0;
        for piece in text.split_inclusive(|it| !is_in_word(it)) {
            let word = piece.trim_end_matches(|it| !is_in_word(it));
            let is_keyword = KEYWORDS.split(' ').any(|it| it == word) && !text[..start].ends_with(['.', '@', '$']);
            if is_keyword && self.0[start] == PLAIN {
                self.0[start..start + word.len()].fill(KEYWORD);
            }
            start += piece.len();
        }
    }
}

impl<'pr> Visit<'pr> for Painter {
    fn visit_branch_node_enter(&mut self, node: Node<'pr>) {
        self.paint_node(&node);
    }

    fn visit_leaf_node_enter(&mut self, node: Node<'pr>) {
        self.paint_node(&node);
    }
}

pub fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || "_?!".contains(character)
}

/// The text with a terminal's colour codes.
pub fn coloured(text: &str, locals: &[String]) -> String {
    if text.len() > LONGEST_COLOURED {
        return text.into();
    }
    let options = options(locals).build();
    let parsed = ruby_prism::parse_with_options(text.as_bytes(), &options);
    let mut painter = Painter(vec![PLAIN; text.len()]);
    painter.visit(&parsed.node());
    parsed.comments().for_each(|comment| painter.paint(&comment.location(), COMMENT));
    painter.paint_keywords(text);
    let (mut shown, mut current) = (String::new(), PLAIN);
    for (colour, character) in text.char_indices().map(|(at, it)| (painter.0[at], Some(it))).chain([(PLAIN, None)]) {
        if std::mem::replace(&mut current, colour) != colour {
            shown += &format!("\x1b[{colour}m");
        }
        shown.extend(character);
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_only_for_what_more_lines_can_mend() {
        let open = "def f|def f(a,|class A\n  def f = 1|[1,|f(1,|{a: 1,|x = |1 +|a.|'text|\"#{1|<<~A\n  b|/a|if a|a do |\
                    a &&|1 \\|=begin|case 1\nwhen 1|%w[a|-> {|a ? b :|begin\n1\nrescue";
        open.split('|').for_each(|input| assert!(is_unfinished(input, &[]), "{input}"));
        for input in "1|def f\nend|end|1 + )|[1, 2))|def f\n)|<<A\nA|1 # \\|1..|1 = 2|class a; end|x /2".split('|') {
            assert!(!is_unfinished(input, &["x".into()]), "{input}");
        }
    }

    #[test]
    fn colours_by_what_the_parser_sees() {
        let shown = coloured("if a.end then \"é if #{1}\" end # do", &[]).replace("\x1b[", "<").replace("<0m", ">");
        assert_eq!(shown, "<32mif> a.end <32mthen> <31m\"é if >#{<34m1>}<31m\"> <32mend> <90m# do>");
    }
}
