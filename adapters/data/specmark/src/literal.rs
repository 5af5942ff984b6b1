//! The values of literals. `proc_macro` gives only their source text, already checked by rustc.

use std::str::Chars;

pub(crate) fn string(source: &str) -> Option<String> {
    if let Some(raw) = source.strip_prefix('r') {
        return unquoted(raw.trim_matches('#')).map(String::from);
    }
    let mut letters = unquoted(source)?.chars();
    let mut text = String::new();
    while let Some(letter) = letters.next() {
        if letter != '\\' {
            text.push(letter);
        } else if letters.as_str().starts_with('\n') {
            letters = letters
                .as_str()
                .trim_start_matches([' ', '\t', '\n', '\r'])
                .chars();
        } else {
            text.push(escaped(&mut letters)?);
        }
    }
    Some(text)
}

pub(crate) fn integer(source: &str) -> Option<u32> {
    let number = source.split(['u', 'i']).next()?.replace('_', "");
    let radix = match number.get(..2) {
        Some("0x") => 16,
        Some("0o") => 8,
        Some("0b") => 2,
        _ => return number.parse().ok(),
    };
    u32::from_str_radix(number.get(2..)?, radix).ok()
}

fn unquoted(source: &str) -> Option<&str> {
    source.strip_prefix('"')?.strip_suffix('"')
}

fn escaped(letters: &mut Chars<'_>) -> Option<char> {
    let digits: String = match letters.next()? {
        'n' => return Some('\n'),
        'r' => return Some('\r'),
        't' => return Some('\t'),
        '0' => return Some('\0'),
        'x' => letters.take(2).collect(),
        'u' => letters
            .take_while(|&letter| letter != '}')
            .filter(char::is_ascii_hexdigit)
            .collect(),
        itself => return Some(itself),
    };
    char::from_u32(u32::from_str_radix(&digits, 16).ok()?)
}
