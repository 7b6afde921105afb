//! The classes of the bytes above ASCII, in the single-byte encodings where Ruby gives them any.
//!
//! They do not follow from Unicode's: Ruby takes the quotation marks of Windows-1252 for control characters.

use lazuli_text::Encoding;

use super::Set;

/// Each POSIX class, and the kinds of byte in it. A kind is written as a typical member: `A` and `a` for letters with a
/// case, `x` for those without, `2` for superscripts, `.` for punctuation, `$` for symbols and `^` for controls.
/// `_` is in no class, and `:`, `m` and `~` are one odd byte each.
const KINDS: [(&str, &str); 11] = [
    ("alnum", "Aaxm"),
    ("alpha", "Aaxm"),
    ("blank", " "),
    ("cntrl", "^"),
    ("graph", "Aaxm2:.$"),
    ("lower", "am"),
    ("print", "Aaxm2:.$ ~"),
    ("punct", ".:m"),
    ("space", " ~"),
    ("upper", "A"),
    ("word", "Aaxm2:"),
];

/// Encoding names, and the kind of each byte from 0x80 on.
#[rustfmt::skip]
const UPPER_HALVES: &[(&[&str], &str)] = &[
    (&["ISO-8859-1", "ISO-8859-9"],
     "^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ .$$$$$$$$a.$.$$$$22$a$.$2a.222.\
      AAAAAAAAAAAAAAAAAAAAAAA$AAAAAAAaaaaaaaaaaaaaaaaaaaaaaaa$aaaaaaaa"),
    (&["ISO-8859-2"],
     "^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ A$A$AA$$AAAA.AA$a$a$aa$$aaaa$aa\
      AAAAAAAAAAAAAAAAAAAAAAA$AAAAAAAaaaaaaaaaaaaaaaaaaaaaaaa$aaaaaaa$"),
    (&["ISO-8859-3"],
     "^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ A$$$_A$$AAAA._A$a22$aa.$aaaa:_a\
      AAA_AAAAAAAAAAAA_AAAAAA$AAAAAAAaaaa_aaaaaaaaaaaa_aaaaaa$aaaaaaa$"),
    (&["ISO-8859-4"],
     "^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ AaA$AA$$AAAA.A$$a$a$aa$$aaaaAaa\
      AAAAAAAAAAAAAAAAAAAAAAA$AAAAAAAaaaaaaaaaaaaaaaaaaaaaaaa$aaaaaaa$"),
    (&["ISO-8859-5"],
     "^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ AAAAAAAAAAAA.AAAAAAAAAAAAAAAAAA\
      AAAAAAAAAAAAAAAAaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa$aaaaaaaaaaaa$aa"),
    (&["ISO-8859-6", "Windows-1256"],
     "^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ ___$_______.._____________.___.\
      _xxxxxxxxxxxxxxxxxxxxxxxxxx_____xxxxxxxxxxxxxxxxxxx_____________"),
    (&["ISO-8859-7"],
     "^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ ..$__$$$$_.$._.$$22$$A.AAA.A2AA\
      aAAAAAAAAAAAAAAAAA_AAAAAAAAAaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa_"),
    (&["ISO-8859-8", "Windows-1255"],
     "^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ _$$$$$$$$$.$.$$$$22$a$.$2$.222_\
      _______________________________.xxxxxxxxxxxxxxxxxxxxxxxxxxx_____"),
    (&["ISO-8859-10"],
     "^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ AAAAAA$AAAAA.AA$aaaaaa.aaaaa.aa\
      AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"),
    (&["ISO-8859-11", "TIS-620", "Windows-874"],
     "^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx\
      xxxxxxxxxxxxxxxxxxxxxxxxxxx____xxxxxxxxxxxxxxxxxxxxxxxxxxxxx____"),
    (&["ISO-8859-13", "Windows-1257"],
     "^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ .$$$.$$A$A.$.$A$$22.a$.a2a.222a\
      AAAAAAAAAAAAAAAAAAAAAAA$AAAAAAAaaaaaaaaaaaaaaaaaaaaaaaa$aaaaaaa."),
    (&["ISO-8859-14"],
     "^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ Aa$AaA$A$AaA.$AAaAaAa$AaaaAaAaa\
      AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"),
    (&["ISO-8859-15"],
     "^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ .$$$$A$a$a.$.$$$$22Aa$.a2a.AaA.\
      AAAAAAAAAAAAAAAAAAAAAAA$AAAAAAAaaaaaaaaaaaaaaaaaaaaaaaa$aaaaaaaa"),
    (&["ISO-8859-16"],
     "^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ AaA$.A$a$A.A.aA$$AaA.$.aaa.AaAa\
      AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"),
    (&["KOI8-R"],
     "$$$$$$$$$$$$$$$$$$$$$$$$$$ $$2.$$$$a$$$$$$$$$$$$$$$A$$$$$$$$$$$$\
      aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"),
    (&["KOI8-U"],
     "$$$$$$$$$$$$$$$$$$$$$$$$$$ $$2.$$$$aa$aa$$$$$a$$$$$AA$AA$$$$$A$$\
      aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"),
    (&["Windows-1250"],
     "$_^^^^^^^^A^AAAA_^^^^^^^^^a^aaaa .$A$A$$$$A.$.$A$$2a$a$.$aa.A2aa\
      AAAAAAAAAAAAAAAAAAAAAAA$AAAAAAAaaaaaaaaaaaaaaaaaaaaaaaa$aaaaaaa$"),
    (&["Windows-1251"],
     "AA.a...._.A.AAAAa.......^_a.aaaa~AaA.A..A.A....A..Aaam..a_a.aAaa\
      AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"),
    (&["Windows-1252"],
     "$_^^^^^^^^A^A_A__^^^^^^^^^a^a_aA .$$$$$$$$a.$.$$$$22$a$.$2a.222.\
      AAAAAAAAAAAAAAAAAAAAAAA$AAAAAAAaaaaaaaaaaaaaaaaaaaaaaaa$aaaaaaaa"),
    (&["Windows-1253"],
     "^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ .A$__$$$$_.$._.$$22$aA.AAA.A2AA\
      aAAAAAAAAAAAAAAAAA_AAAAAAAAAaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa_"),
    (&["Windows-1254"],
     "^^^^^^^^^^A^A^^^^^^^^^^^^^a^a^^A .$$$$$$$$a.$.$$$$22$a$.$2a.222.\
      AAAAAAAAAAAAAAAAAAAAAAA$AAAAAAAaaaaaaaaaaaaaaaaaaaaaaaa$aaaaaaaa"),
];

fn upper_half(encoding: Encoding) -> Option<&'static str> {
    UPPER_HALVES.iter().find(|(names, _)| names.contains(&encoding.name())).map(|&(_, kinds)| kinds)
}

pub(super) fn has_classes(encoding: Encoding) -> bool {
    upper_half(encoding).is_some()
}

/// The bytes above ASCII in the POSIX class `name`.
pub(super) fn posix(encoding: Encoding, name: &str) -> Set {
    let wanted = KINDS.iter().find(|class| class.0 == name).map_or("", |class| class.1);
    let bytes = (0x80..).zip(upper_half(encoding).unwrap_or_default().chars());
    Set::new(bytes.filter(|&(_, kind)| wanted.contains(kind)).map(|(byte, _)| (byte, byte)))
}
