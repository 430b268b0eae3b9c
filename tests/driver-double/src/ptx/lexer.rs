//! Splits PTX into words and punctuation, dropping comments and debug lines.

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub text: &'a str,
    pub line: u32,
}

fn in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '$' | '%' | '.')
}

pub fn tokens(mut rest: &str) -> impl Iterator<Item = Token<'_>> {
    let mut line = 1;
    std::iter::from_fn(move || {
        loop {
            let first = rest.chars().next()?;
            let until = |end: &str, from: usize| {
                rest[from..].find(end).map_or(rest.len(), |at| from + at + end.len())
            };
            let (length, keep) = if first.is_whitespace() {
                (first.len_utf8(), false)
            } else if rest.starts_with("//") {
                (until("\n", 2), false)
            } else if rest.starts_with("/*") {
                (until("*/", 2), false)
            } else if first == '"' {
                (until("\"", 1), true)
            } else if in_word(first) {
                let length = rest.find(|c| !in_word(c)).unwrap_or(rest.len());
                match &rest[..length] {
                    ".loc" | ".file" => (until("\n", length), false),
                    ".section" => (until("}", length), false),
                    _ => (length, true),
                }
            } else {
                (first.len_utf8(), true)
            };
            let (text, after) = rest.split_at(length);
            rest = after;
            if keep {
                return Some(Token { text, line });
            }
            line += text.bytes().filter(|&b| b == b'\n').count() as u32;
        }
    })
}
