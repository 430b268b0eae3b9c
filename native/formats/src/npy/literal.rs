//! The part of Python's literal syntax that npy headers use.

/// Structured dtypes nest; plain headers have two levels.
const MAX_DEPTH: usize = 32;

type Result<T> = std::result::Result<T, String>;

#[derive(Debug, PartialEq)]
pub enum Literal {
    None,
    Bool(bool),
    Integer(i128),
    /// With its escapes left as they are: only the names of a structure's fields have any.
    Text(String),
    /// A tuple or a list.
    Sequence(Vec<Literal>),
    Dict(Vec<(Literal, Literal)>),
}

pub fn parse(text: &[u8]) -> Result<Literal> {
    let mut parser = Parser { rest: text, length: text.len() };
    let value = parser.value(0)?;
    parser.rest = parser.rest.trim_ascii_start();
    if parser.rest.is_empty() { Ok(value) } else { Err(parser.expected("the end")) }
}

struct Parser<'a> {
    rest: &'a [u8],
    length: usize,
}

impl Parser<'_> {
    fn value(&mut self, depth: usize) -> Result<Literal> {
        if depth > MAX_DEPTH {
            return Err(format!("it nests more than {MAX_DEPTH} deep"));
        }
        let inner = |parser: &mut Self| parser.value(depth + 1);
        Ok(if self.take("{") {
            Literal::Dict(self.items("}", |parser| {
                let key = inner(parser)?;
                if parser.take(":") { Ok((key, inner(parser)?)) } else { Err(parser.expected(":")) }
            })?)
        } else if self.take("(") {
            Literal::Sequence(self.items(")", inner)?)
        } else if self.take("[") {
            Literal::Sequence(self.items("]", inner)?)
        } else if self.take("True") {
            Literal::Bool(true)
        } else if self.take("False") {
            Literal::Bool(false)
        } else if self.take("None") {
            Literal::None
        } else if let [b'u' | b'b', quote @ (b'\'' | b'"'), rest @ ..]
        | [quote @ (b'\'' | b'"'), rest @ ..] = self.rest
        {
            self.rest = rest;
            self.text(*quote)?
        } else {
            self.integer()?
        })
    }

    fn items<T>(&mut self, close: &str, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.take(close) {
            items.push(item(self)?);
            if !self.take(",") && !self.rest.starts_with(close.as_bytes()) {
                return Err(self.expected(&format!("a comma or {close}")));
            }
        }
        Ok(items)
    }

    fn text(&mut self, quote: u8) -> Result<Literal> {
        let mut end = 0;
        while let Some(&byte) = self.rest.get(end) {
            if byte == quote {
                let text = String::from_utf8_lossy(&self.rest[..end]).into_owned();
                self.rest = &self.rest[end + 1..];
                return Ok(Literal::Text(text));
            }
            end += if byte == b'\\' { 2 } else { 1 };
        }
        Err(self.expected("a string that ends"))
    }

    fn integer(&mut self) -> Result<Literal> {
        let length = self.rest.iter().take_while(|&&b| b == b'-' || b.is_ascii_digit()).count();
        let (digits, rest) = self.rest.split_at(length);
        let number = String::from_utf8_lossy(digits).parse();
        let number = number.map_err(|_| self.expected("a value"))?;
        // Python 2 wrote long integers as `3L`.
        self.rest = rest.strip_prefix(b"L").unwrap_or(rest);
        Ok(Literal::Integer(number))
    }

    /// Passes white space, and then `token` if it is next.
    fn take(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_ascii_start();
        self.rest.strip_prefix(token.as_bytes()).map(|rest| self.rest = rest).is_some()
    }

    fn expected(&self, what: &str) -> String {
        format!("expected {what} at its byte {}", self.length - self.rest.len())
    }
}
