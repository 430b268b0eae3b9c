//! Decodes the tensor-core instructions, for 16 x 16 results in `f32`.

use super::link::Linker;
use super::{Op, Slot};
use crate::ptx::{Instruction, Operand, Space};

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    F16,
    Bf16,
    Tf32,
    F32,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    A,
    B,
    Sums,
}

/// One matrix, spread over these registers of each thread of a warp.
pub struct Fragment {
    pub role: Role,
    pub format: Format,
    /// That of the factor in memory, which a product must name too.
    pub is_column_major: bool,
    pub slots: Vec<Slot>,
}

pub struct Location {
    pub space: Space,
    pub base: Slot,
    pub offset: u64,
    pub stride: Slot,
    pub is_column_major: bool,
}

pub enum Wmma {
    Load(Fragment, Location),
    Store(Fragment, Location),
    /// `d = a * b + c`, in the order `d`, `a`, `b`, `c`.
    Multiply([Fragment; 4]),
}

const UNKNOWN: &str = "unknown instruction";

fn is_column_major(order: &str) -> Result<bool, String> {
    ["row", "col"].iter().position(|it| *it == order).map(|at| at == 1).ok_or(UNKNOWN.into())
}

fn format_of(shape: &str, name: &str) -> Result<Format, String> {
    match (shape, name) {
        ("m16n16k16", "f16") => Ok(Format::F16),
        ("m16n16k16", "bf16") => Ok(Format::Bf16),
        ("m16n16k8", "tf32") => Ok(Format::Tf32),
        ("m16n16k16" | "m16n16k8", "f32") => Ok(Format::F32),
        _ => Err(UNKNOWN.into()),
    }
}

impl<'a> Linker<'_, 'a> {
    fn fragment(
        &mut self,
        operand: &Operand<'a>,
        role: Role,
        format: Format,
        order: &str,
    ) -> Result<Fragment, String> {
        let count = if matches!(format, Format::F16 | Format::F32) { 8 } else { 4 };
        let (Operand::Group(registers), true) =
            (operand, (role == Role::Sums) == (format == Format::F32))
        else {
            return Err(UNKNOWN.into());
        };
        if registers.len() != count {
            return Err(format!("the fragment needs {count} registers"));
        }
        let slots = registers.iter().map(|it| self.source(it)).collect::<Result<_, _>>()?;
        Ok(Fragment {
            role,
            format,
            is_column_major: is_column_major(order)? && role != Role::Sums,
            slots,
        })
    }

    pub(super) fn wmma(&mut self, instruction: &Instruction<'a>) -> Result<Op, String> {
        let text = instruction.mnemonic.replace(".sync.aligned", "");
        let mut words: Vec<_> = text.split('.').skip(1).collect();
        let space = words.iter().position(|word| ["shared", "global"].contains(word));
        let space = space.and_then(|at| Space::named(words.remove(at))).unwrap_or(Space::Generic);
        let wmma = match (&words[..], &instruction.operands[..]) {
            (&["mma", a_order, b_order, shape, "f32", ref factors @ .., "f32"], [d, a, b, c]) => {
                let format = format_of(shape, factors.first().unwrap_or(&"f16"))?;
                Wmma::Multiply([
                    self.fragment(d, Role::Sums, Format::F32, "row")?,
                    self.fragment(a, Role::A, format, a_order)?,
                    self.fragment(b, Role::B, format, b_order)?,
                    self.fragment(c, Role::Sums, Format::F32, "row")?,
                ])
            }
            (
                &["load", role @ ("a" | "b" | "c"), order, shape, format],
                [registers, Operand::Address(base, offset), stride],
            )
            | (
                &["store", role @ "d", order, shape, format],
                [Operand::Address(base, offset), registers, stride],
            ) => {
                let own = [("a", Role::A), ("b", Role::B)].into_iter().find(|it| it.0 == role);
                let fragment = self.fragment(
                    registers,
                    own.map_or(Role::Sums, |it| it.1),
                    format_of(shape, format)?,
                    order,
                )?;
                let (base, stride) = (self.source(&Operand::Name(base))?, self.source(stride)?);
                let location = Location {
                    space,
                    base,
                    offset: *offset,
                    stride,
                    is_column_major: is_column_major(order)?,
                };
                if role == "d" {
                    Wmma::Store(fragment, location)
                } else {
                    Wmma::Load(fragment, location)
                }
            }
            _ => return Err(UNKNOWN.into()),
        };
        Ok(Op::Wmma(Box::new(wmma)))
    }
}
