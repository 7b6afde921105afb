//! The arguments that `String#encode` and `Encoding::Converter` share.

use lazuli_interp::builtin::Keywords;
use lazuli_interp::{Cx, Encoding, FromValue, Result, Thrown, Validity, Value, raise};
use lazuli_text::transcode::{Newline, Options, Xml};

use super::failure::error_class;
use super::{as_encoding, find_encoding};

const INVALID_REPLACE: i64 = 0x2;
const UNDEF_REPLACE: i64 = 0x20;
const UNDEF_HEX_CHARREF: i64 = 0x30;
const UNIVERSAL_NEWLINE: i64 = 0x100;
const CRLF_NEWLINE: i64 = 0x1000;
const CR_NEWLINE: i64 = 0x2000;
const LF_NEWLINE: i64 = 0x4000;
const XML_TEXT: i64 = 0x8000;
const XML_ATTR_CONTENT: i64 = 0x1_0000;
pub const PARTIAL_INPUT: i64 = 0x2_0000;
pub const AFTER_OUTPUT: i64 = 0x4_0000;
const XML_ATTR_QUOTE: i64 = 0x10_0000;

/// The constants of `Encoding::Converter`.
pub const FLAGS: [(&str, i64); 14] = [
    ("INVALID_MASK", 0xF),
    ("INVALID_REPLACE", INVALID_REPLACE),
    ("UNDEF_MASK", 0xF0),
    ("UNDEF_REPLACE", UNDEF_REPLACE),
    ("UNDEF_HEX_CHARREF", UNDEF_HEX_CHARREF),
    ("PARTIAL_INPUT", PARTIAL_INPUT),
    ("AFTER_OUTPUT", AFTER_OUTPUT),
    ("UNIVERSAL_NEWLINE_DECORATOR", UNIVERSAL_NEWLINE),
    ("LF_NEWLINE_DECORATOR", LF_NEWLINE),
    ("CRLF_NEWLINE_DECORATOR", CRLF_NEWLINE),
    ("CR_NEWLINE_DECORATOR", CR_NEWLINE),
    ("XML_TEXT_DECORATOR", XML_TEXT),
    ("XML_ATTR_CONTENT_DECORATOR", XML_ATTR_CONTENT),
    ("XML_ATTR_QUOTE_DECORATOR", XML_ATTR_QUOTE),
];

/// Each newline conversion's name, flag and meaning.
const NEWLINES: [(&str, i64, Newline); 4] = [
    ("universal", UNIVERSAL_NEWLINE, Newline::Universal),
    ("crlf", CRLF_NEWLINE, Newline::Crlf),
    ("cr", CR_NEWLINE, Newline::Cr),
    ("lf", LF_NEWLINE, Newline::Universal),
];

/// One end of a conversion. An unknown name is an error only once a converter is needed.
#[derive(Clone)]
pub struct End {
    pub encoding: Option<Encoding>,
    pub name: String,
}

impl From<Encoding> for End {
    fn from(encoding: Encoding) -> End {
        End { encoding: Some(encoding), name: encoding.name().into() }
    }
}

impl FromValue for End {
    fn from_value(cx: &mut Cx, value: Value) -> Result<End> {
        if let Some(encoding) = as_encoding(value) {
            return Ok(encoding.into());
        }
        let name = cx.to_str(value)?;
        Ok(find_encoding(cx, name.as_bytes(cx)).map_or_else(|| End { encoding: None, name: name.lossy() }, End::from))
    }
}

/// The names that `convpath` gives to what the options add.
pub fn decorators(options: &Options) -> Vec<&'static str> {
    let xml: &[_] = match options.xml {
        None => &[],
        Some(Xml::Text) => &["xml_text_escape"],
        Some(Xml::Ampersand) => &["amp_escape"],
        Some(Xml::Quotes) => &["xml_attr_quote"],
        Some(Xml::AttributeContent) => &["xml_attr_content_escape"],
        Some(Xml::Attribute) => &["xml_attr_content_escape", "xml_attr_quote"],
    };
    let newline = options.newline.map(|newline| match newline {
        Newline::Universal => "universal_newline",
        Newline::Crlf => "crlf_newline",
        Newline::Cr => "cr_newline",
    });
    xml.iter().copied().chain(newline).collect()
}

/// Turns on the decorator called `name`, and gives that name if there is one.
pub fn add_decorator(options: &mut Options, name: &str) -> Option<&'static str> {
    let with_xml = |xml| Options { xml: Some(xml), ..Options::default() };
    let with_newline = |newline| Options { newline: Some(newline), ..Options::default() };
    let singles = [Xml::Text, Xml::AttributeContent, Xml::Ampersand, Xml::Quotes].map(with_xml);
    let mut singles = singles.into_iter().chain([Newline::Universal, Newline::Crlf, Newline::Cr].map(with_newline));
    let name = if name == "lf_newline" { "universal_newline" } else { name };
    let single = singles.find(|single| decorators(single) == [name])?;
    options.newline = single.newline.or(options.newline);
    options.xml = match (options.xml, single.xml) {
        (Some(Xml::AttributeContent), Some(Xml::Quotes)) => Some(Xml::Attribute),
        (earlier, added) => added.or(earlier),
    };
    decorators(&single).pop()
}

/// Adds the decorators to the words for a conversion's ends.
pub fn describe(ends: &str, options: &Options) -> String {
    let decorators = decorators(options).join(",");
    match ends {
        _ if decorators.is_empty() => ends.into(),
        " to " => decorators,
        _ => format!("{ends} with {decorators}"),
    }
}

#[cold]
pub fn no_converter(cx: &mut Cx, from: &End, to: &End, options: &Options) -> Thrown {
    let conversion = describe(&format!("{} to {}", from.name, to.name), options);
    cx.error(error_class(cx, "ConverterNotFoundError"), format!("code converter not found ({conversion})"))
}

pub fn options_from_flags(flags: i64) -> Options {
    let xml = [
        (XML_ATTR_QUOTE | XML_ATTR_CONTENT, Xml::Attribute),
        (XML_ATTR_QUOTE, Xml::Quotes),
        (XML_ATTR_CONTENT, Xml::AttributeContent),
        (XML_TEXT, Xml::Text),
    ];
    Options {
        replace_invalid: flags & INVALID_REPLACE != 0,
        replace_undefined: flags & UNDEF_REPLACE != 0,
        replacement: None,
        refers_to_undefined: flags & UNDEF_HEX_CHARREF == UNDEF_HEX_CHARREF,
        newline: NEWLINES.iter().find(|(_, flag, _)| flags & flag != 0).map(|&(.., newline)| newline),
        xml: xml.iter().find(|&&(flag, _)| flags & flag == flag).map(|&(_, xml)| xml),
    }
}

/// The meaning of an option whose value is one of a few symbols.
fn choice<T: Copy>(cx: &mut Cx, keywords: Keywords, name: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
    let Some(value) = keywords.get(cx, name).and_then(Value::non_nil) else { return Ok(None) };
    let given = value.as_symbol().map(|it| cx.text(it));
    match (choices.iter().find(|(known, _)| Some(*known) == given.as_deref()), name, given) {
        (Some(&(_, meaning)), ..) => Ok(Some(meaning)),
        (_, "invalid", _) => raise!(cx, ArgumentError, "unknown value for invalid byte sequence"),
        (_, "undef", _) => raise!(cx, ArgumentError, "unknown value for undefined character"),
        (.., Some(given)) => raise!(cx, ArgumentError, "unexpected value for {name} option: {given}"),
        (.., None) => raise!(cx, ArgumentError, "unexpected value for {name} option"),
    }
}

pub fn to_replacement(cx: &mut Cx, value: Value) -> Result<(Vec<u8>, Encoding)> {
    let text = cx.to_str(value)?;
    if text.validity() == Validity::Broken {
        let shown = cx.call_original(text.value(), "dump", &[]).and_then(|it| cx.to_str(it))?.lossy();
        raise!(cx, ArgumentError, "replacement string is broken: {shown} as {}", text.encoding().name());
    }
    Ok((text.as_bytes(cx).to_vec(), text.encoding()))
}

/// `newline:`, or else the one of `crlf_newline:` and its kin that is on.
fn newline_option(cx: &mut Cx, keywords: Keywords) -> Result<Option<Newline>> {
    let chosen = choice(cx, keywords, "newline", &NEWLINES.map(|(name, _, newline)| (name, newline)))?;
    let switches = NEWLINES.iter().map(|&(name, _, newline)| (format!("{name}_newline"), newline));
    let on: Vec<_> = switches.filter(|(name, _)| keywords.get(cx, name).is_some_and(Value::is_truthy)).collect();
    match (chosen, &on[..]) {
        (_, []) => Ok(chosen),
        (Some(_), _) => cx.warn_if_verbose(":newline option precedes other newline options").map(|()| chosen),
        (None, &[(_, only)]) => Ok(Some(only)),
        (None, _) => {
            let names: Vec<_> = on.into_iter().map(|(name, _)| name).collect();
            let message = format!("code converter not found ({})", names.join(","));
            Err(cx.error(error_class(cx, "ConverterNotFoundError"), message))
        }
    }
}

/// Reads `invalid:`, `undef:`, `replace:`, `xml:` and the newline options, and ignores any others.
pub fn conversion_options(cx: &mut Cx, keywords: Keywords) -> Result<Options> {
    if keywords.0.is_none() {
        return Ok(Options::default());
    }
    let replace_invalid = choice(cx, keywords, "invalid", &[("replace", ())])?.is_some();
    let replace_undefined = choice(cx, keywords, "undef", &[("replace", ())])?.is_some();
    let xml = choice(cx, keywords, "xml", &[("text", Xml::Text), ("attr", Xml::Attribute)])?;
    let newline = newline_option(cx, keywords)?;
    let replacement = keywords.get(cx, "replace").and_then(Value::non_nil);
    let replacement = replacement.map(|it| to_replacement(cx, it)).transpose()?;
    Ok(Options { replace_invalid, replace_undefined, replacement, refers_to_undefined: false, newline, xml })
}
