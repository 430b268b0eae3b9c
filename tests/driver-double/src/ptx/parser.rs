//! Recursive descent over the part of PTX that NVIDIA's compilers emit.

use super::lexer::{Token, tokens};
use super::{Function, Instruction, Module, Operand, Space, Statement, Type, Variable};

type Parsed<T> = Result<T, String>;

/// The PTX version, and the compute capability that the module targets.
pub fn header(text: &str) -> Option<((u32, u32), u32)> {
    let words: Vec<_> = tokens(text).take(4).map(|token| token.text).collect();
    let [".version", version, ".target", target] = words[..] else { return None };
    let (major, minor) = version.split_once('.')?;
    let target = target.strip_prefix("sm_")?.trim_end_matches(char::is_alphabetic);
    Some(((major.parse().ok()?, minor.parse().ok()?), target.parse().ok()?))
}

pub fn parse(text: &str) -> Parsed<Module<'_>> {
    let mut parser = Parser { tokens: tokens(text).collect(), at: 0 };
    parser.module().map_err(|problem| format!("line {}: {problem}", parser.line()))
}

fn literal(word: &str) -> Option<u64> {
    let word = word.trim_end_matches('U');
    match word.get(..2) {
        Some("0x" | "0X" | "0f" | "0F" | "0d" | "0D") => u64::from_str_radix(&word[2..], 16).ok(),
        _ => word.parse().ok(),
    }
}

struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    at: usize,
}

impl<'a> Parser<'a> {
    fn line(&self) -> u32 {
        self.tokens.get(self.at.saturating_sub(1)).map_or(0, |token| token.line)
    }

    fn peek(&self) -> &'a str {
        self.tokens.get(self.at).map_or("", |token| token.text)
    }

    fn next(&mut self) -> Parsed<&'a str> {
        let token = self.tokens.get(self.at).ok_or("the text ends early")?;
        self.at += 1;
        Ok(token.text)
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.peek() == text;
        self.at += usize::from(found);
        found
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        match self.next()? {
            found if found == text => Ok(()),
            found => Err(format!("expected `{text}`, found `{found}`")),
        }
    }

    fn number(&mut self) -> Parsed<u64> {
        let negative = self.eat("-");
        let word = self.next()?;
        let value = literal(word).ok_or_else(|| format!("`{word}` is no number"))?;
        Ok(if negative { value.wrapping_neg() } else { value })
    }

    /// Items with commas between them, up to and including `end`.
    fn list<T>(&mut self, end: &str, item: impl Fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(end) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn module(&mut self) -> Parsed<Module<'a>> {
        let mut module = Module { variables: Vec::new(), functions: Vec::new() };
        while self.at < self.tokens.len() {
            if matches!(self.peek(), ".global" | ".const" | ".shared") {
                module.variables.push(self.variable()?);
                self.expect(";")?;
                continue;
            }
            match self.next()? {
                ".version" | ".target" => self.at += 1,
                ".address_size" => self.expect("64")?,
                ".visible" | ".weak" | ".extern" => {}
                kind @ (".entry" | ".func") => {
                    module.functions.extend(self.function(kind == ".entry")?);
                }
                other => return Err(format!("unknown directive `{other}`")),
            }
        }
        Ok(module)
    }

    fn variable(&mut self) -> Parsed<Variable<'a>> {
        let word = self.next()?;
        let space = word.strip_prefix('.').and_then(Space::named);
        let space = space.ok_or_else(|| format!("unknown directive `{word}`"))?;
        let (mut align, mut element) = (None, None);
        while let Some(attribute) = self.peek().strip_prefix('.') {
            self.at += 1;
            match (attribute, Type::named(attribute)) {
                ("align", _) if element.is_none() => align = Some(self.number()? as usize),
                // After the type, these describe what a pointer points to.
                ("align", _) => self.at += 1,
                ("ptr" | "global", _) => {}
                (_, Some(found)) => element = Some(found.size()),
                _ => return Err(format!("unknown attribute `.{attribute}`")),
            }
        }
        let element = element.ok_or("a variable without a type")?;
        let name = self.next()?;
        let mut size = element;
        while self.eat("[") {
            size *= if self.peek() == "]" { 0 } else { self.number()? as usize };
            self.expect("]")?;
        }
        let values = if !self.eat("=") {
            Vec::new()
        } else if self.eat("{") {
            self.list("}", Self::number)?
        } else {
            vec![self.number()?]
        };
        let initial = values.iter().flat_map(|v| v.to_le_bytes().into_iter().take(element));
        let align = align.unwrap_or(element).max(1);
        Ok(Variable { space, name, size, align, initial: initial.collect() })
    }

    fn parameters(&mut self) -> Parsed<Vec<Variable<'a>>> {
        if self.eat("(") { self.list(")", Self::variable) } else { Ok(Vec::new()) }
    }

    /// Gives `None` for a mere declaration.
    fn function(&mut self, is_entry: bool) -> Parsed<Option<Function<'a>>> {
        let results = self.parameters()?;
        let name = self.next()?;
        let parameters = self.parameters()?;
        let mut max_threads = None;
        loop {
            match self.next()? {
                ";" => return Ok(None),
                "{" => break,
                ".maxntid" => {
                    let mut threads = self.number()?;
                    while self.eat(",") {
                        threads *= self.number()?;
                    }
                    max_threads = Some(threads as u32);
                }
                ".minnctapersm" | ".maxnreg" => self.at += 1,
                other => return Err(format!("unknown directive `{other}`")),
            }
        }
        Ok(Some(Function { name, is_entry, results, parameters, max_threads, body: self.body()? }))
    }

    fn body(&mut self) -> Parsed<Vec<Statement<'a>>> {
        let mut body = Vec::new();
        let mut depth = 0;
        loop {
            if self.eat("{") {
                depth += 1;
                body.push(Statement::Open);
            } else if self.eat("}") {
                if depth == 0 {
                    return Ok(body);
                }
                depth -= 1;
                body.push(Statement::Close);
            } else if self.eat(".reg") {
                self.at += 1;
                body.extend(self.list(";", Self::registers)?);
            } else if self.eat(".pragma") {
                self.list(";", Self::next)?;
            } else if self.peek().starts_with('.') {
                body.push(Statement::Variable(self.variable()?));
                self.expect(";")?;
            } else {
                body.push(self.label_or_instruction()?);
            }
        }
    }

    fn registers(&mut self) -> Parsed<Statement<'a>> {
        let name = self.next()?;
        if !self.eat("<") {
            return Ok(Statement::Registers(name, None));
        }
        let count = self.number()? as u32;
        self.expect(">")?;
        Ok(Statement::Registers(name, Some(count)))
    }

    fn label_or_instruction(&mut self) -> Parsed<Statement<'a>> {
        let mut guard = None;
        if self.eat("@") {
            let wanted = !self.eat("!");
            guard = Some((self.next()?, wanted));
        }
        let mnemonic = self.next()?;
        if self.eat(":") {
            return Ok(Statement::Label(mnemonic));
        }
        let line = self.line();
        let operands = self.list(";", Self::operand)?;
        Ok(Statement::Instruction(Instruction { line, guard, mnemonic, operands }))
    }

    fn operand(&mut self) -> Parsed<Operand<'a>> {
        if self.peek().starts_with(|c: char| c == '-' || c.is_ascii_digit()) {
            return self.number().map(Operand::Number);
        }
        Ok(match self.next()? {
            "{" => Operand::Group(self.list("}", Self::operand)?),
            "(" => Operand::Group(self.list(")", Self::operand)?),
            "[" => {
                let base = self.next()?;
                let offset = if self.eat("+") { self.number()? } else { 0 };
                self.expect("]")?;
                Operand::Address(base, offset)
            }
            name if self.eat("|") => Operand::Group(vec![Operand::Name(name), self.operand()?]),
            name => Operand::Name(name),
        })
    }
}
