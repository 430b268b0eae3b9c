//! The syntax of PTX. What an instruction means is for [`crate::program`] to say.

mod lexer;
mod parser;

pub use parser::{header, parse};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Generic,
    /// Constant memory too, which only differs in being read-only.
    Global,
    Shared,
    Local,
    Param,
}

impl Space {
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "global" | "const" => Some(Self::Global),
            "shared" => Some(Self::Shared),
            "local" => Some(Self::Local),
            "param" => Some(Self::Param),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Unsigned,
    Signed,
    Float,
    Predicate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub class: Class,
    pub bits: u32,
}

impl Type {
    pub fn named(name: &str) -> Option<Self> {
        if name == "pred" {
            return Some(Self { class: Class::Predicate, bits: 1 });
        }
        let class = match name.as_bytes().first()? {
            b'b' | b'u' => Class::Unsigned,
            b's' => Class::Signed,
            b'f' => Class::Float,
            _ => return None,
        };
        let bits = name[1..].parse().ok().filter(|bits| [8, 16, 32, 64].contains(bits))?;
        Some(Self { class, bits })
    }

    pub fn size(self) -> usize {
        self.bits as usize / 8
    }

    /// A register's low bits as a value of this type, extended to 64 bits.
    #[inline]
    pub fn extend(self, register: u64) -> u64 {
        let unused = 64 - self.bits;
        match self.class {
            Class::Signed => ((register << unused) as i64 >> unused) as u64,
            _ => register << unused >> unused,
        }
    }

    /// A register's low bits as the number that they mean in this integer type.
    #[inline]
    pub fn integer(self, register: u64) -> i128 {
        match self.class {
            Class::Signed => i128::from(self.extend(register) as i64),
            _ => i128::from(self.extend(register)),
        }
    }
}

pub struct Module<'a> {
    pub variables: Vec<Variable<'a>>,
    pub functions: Vec<Function<'a>>,
}

pub struct Variable<'a> {
    pub space: Space,
    pub name: &'a str,
    /// Zero for an array whose size the launch decides.
    pub size: usize,
    pub align: usize,
    pub initial: Vec<u8>,
}

pub struct Function<'a> {
    pub name: &'a str,
    pub is_entry: bool,
    pub results: Vec<Variable<'a>>,
    pub parameters: Vec<Variable<'a>>,
    pub max_threads: Option<u32>,
    pub body: Vec<Statement<'a>>,
}

pub enum Statement<'a> {
    Open,
    Close,
    /// One register, or with a count that many with numbers after the name.
    Registers(&'a str, Option<u32>),
    Variable(Variable<'a>),
    Label(&'a str),
    Instruction(Instruction<'a>),
}

pub struct Instruction<'a> {
    pub line: u32,
    /// The predicate, and the value that it must have.
    pub guard: Option<(&'a str, bool)>,
    pub mnemonic: &'a str,
    pub operands: Vec<Operand<'a>>,
}

#[derive(Debug)]
pub enum Operand<'a> {
    Name(&'a str),
    Number(u64),
    Address(&'a str, u64),
    /// `{a, b}`, `(a, b)` or `a|b`.
    Group(Vec<Operand<'a>>),
}
