//! Reading the files in `differences/`, which say how one of Ruby's East Asian tables departs from another table.
//!
//! A file is a list of words, with all numbers in hexadecimal. `-A-B` takes away the codes from `A` to `B`. The other
//! instructions are followed by characters, which are written out, or as a code point, or as a range `E000-E757`:
//!
//! | Word | The characters that follow |
//! |---|---|
//! | `=A` | are what the codes from `A` on stand for |
//! | `<A` | are written as the codes from `A` on, whatever those stand for |
//! | `!` | cannot be written, though some code stands for them |

pub(super) enum Difference {
    Remove { first: u32, last: u32 },
    Read { first: u32, chars: Vec<char> },
    Write { first: u32, chars: Vec<char> },
    Unwritable(Vec<char>),
}

fn number(digits: &str) -> u32 {
    u32::from_str_radix(digits, 16).expect("the files are part of the source, and tested")
}

fn range(word: &str) -> (u32, u32) {
    let (first, last) = word.split_once('-').unwrap_or((word, word));
    (number(first), number(last))
}

pub(super) fn parse(text: &str) -> Vec<Difference> {
    let mut differences = Vec::new();
    for word in text.split_ascii_whitespace() {
        match word.split_at_checked(1) {
            Some(("-", codes)) => {
                let (first, last) = range(codes);
                differences.push(Difference::Remove { first, last });
            }
            Some(("=", code)) => differences.push(Difference::Read { first: number(code), chars: Vec::new() }),
            Some(("<", code)) => differences.push(Difference::Write { first: number(code), chars: Vec::new() }),
            Some(("!", _)) => differences.push(Difference::Unwritable(Vec::new())),
            _ => {
                let Some(
                    Difference::Read { chars, .. } | Difference::Write { chars, .. } | Difference::Unwritable(chars),
                ) = differences.last_mut()
                else {
                    unreachable!("characters follow an instruction");
                };
                if word.is_ascii() {
                    let (first, last) = range(word);
                    chars.extend((first..=last).filter_map(char::from_u32));
                } else {
                    chars.extend(word.chars());
                }
            }
        }
    }
    differences
}
