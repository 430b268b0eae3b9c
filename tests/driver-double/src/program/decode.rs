//! Turns one instruction into an [`Op`].

use super::link::{Linker, Symbol};
use super::mnemonic::Mnemonic;
use super::{Access, Function, Op, Shuffle, ShuffleMode, Slot, WideFunction, function};
use super::{convert, float, integer};
use crate::memory::{LOCAL_WINDOW, SHARED_WINDOW};
use crate::ptx::{Class, Instruction, Operand, Space, Type};

type Decoded<T> = Result<T, String>;

const UNKNOWN: &str = "unknown instruction";

fn members<'o, 'a>(operand: &'o Operand<'a>) -> &'o [Operand<'a>] {
    match operand {
        Operand::Group(members) => members,
        single => std::slice::from_ref(single),
    }
}

/// The instructions with one result and at most three sources.
fn computation(mnemonic: &mut Mnemonic) -> Option<Function> {
    let is_to_tf32 = mnemonic.base == "cvt" && mnemonic.take("tf32") && mnemonic.take("rna");
    match (mnemonic.base, &mnemonic.types[..]) {
        ("cvt", &[to, from]) => convert::decode(mnemonic, to, from),
        ("cvt", [_]) if is_to_tf32 => function(|a, _, _| {
            if f32::from_bits(a as u32).is_nan() { 0x7FFF_E000 } else { (a + 0x1000) & !0x1FFF }
        }),
        ("selp", [_]) => function(|a, b, chosen| if chosen & 1 == 1 { a } else { b }),
        ("cvta", [_]) => {
            let to_space = mnemonic.take("to");
            let window = match mnemonic.take_space() {
                Space::Global => 0,
                Space::Shared => SHARED_WINDOW,
                Space::Local => LOCAL_WINDOW,
                Space::Generic | Space::Param => return None,
            };
            let shift = if to_space { window.wrapping_neg() } else { window };
            function(move |address, _, _| address.wrapping_add(shift))
        }
        (_, &[of]) if of.class == Class::Float => float::decode(mnemonic, of),
        (_, &[of]) => integer::decode(mnemonic, of),
        _ => None,
    }
}

impl<'a> Linker<'_, 'a> {
    pub fn source(&mut self, operand: &Operand<'a>) -> Decoded<Slot> {
        match *operand {
            Operand::Number(value) => Ok(self.constant(value)),
            Operand::Name("WARP_SZ") => Ok(self.constant(32)),
            Operand::Name(name) => Ok(match self.symbol(name)? {
                Symbol::Register(slot) => slot,
                Symbol::Variable(_, address) => self.constant(address),
                Symbol::DynamicShared => self.dynamic_shared,
            }),
            _ => Err(format!("{operand:?} is no value")),
        }
    }

    fn result(&mut self, operand: &Operand<'a>) -> Decoded<Slot> {
        if let Operand::Name(name) = operand
            && let Symbol::Register(slot) = self.symbol(name)?
        {
            return Ok(slot);
        }
        Err(format!("{operand:?} is no register"))
    }

    fn slots<const N: usize>(
        &mut self,
        operands: &[Operand<'a>],
        resolve: fn(&mut Self, &Operand<'a>) -> Decoded<Slot>,
    ) -> Decoded<[Slot; N]> {
        if operands.len() > N {
            return Err("too many operands".into());
        }
        let mut slots = [self.sink; N];
        for (slot, operand) in slots.iter_mut().zip(operands) {
            *slot = resolve(self, operand)?;
        }
        Ok(slots)
    }

    fn wide(&mut self, to: &[Operand<'a>], from: &[Operand<'a>], f: WideFunction) -> Decoded<Op> {
        Ok(Op::ComputeWide(self.slots(to, Self::result)?, self.slots(from, Self::source)?, f))
    }

    fn access(
        &mut self,
        mnemonic: &mut Mnemonic,
        address: &Operand<'a>,
        slots: [Slot; 4],
    ) -> Decoded<Access> {
        let (&Operand::Address(base, offset), &[element]) = (address, &mnemonic.types[..]) else {
            return Err(UNKNOWN.into());
        };
        let mut space = mnemonic.take_space();
        if let Symbol::Variable(home, _) = self.symbol(base)? {
            space = home;
        }
        let count = match mnemonic.take_any(&["v2", "v4"]) {
            Some("v2") => 2,
            Some(_) => 4,
            None => 1,
        };
        // Cache hints mean nothing to an interpreter.
        while mnemonic.take_any(&["nc", "volatile", "ca", "cg", "cs"]).is_some() {}
        Ok(Access {
            space,
            element,
            base: self.source(&Operand::Name(base))?,
            offset,
            count,
            slots,
        })
    }

    pub fn decode(&mut self, instruction: &Instruction<'a>) -> Decoded<Op> {
        let mut mnemonic = Mnemonic::new(instruction.mnemonic);
        let op = self.op(&mut mnemonic, &instruction.operands)?;
        if mnemonic.is_spent() { Ok(op) } else { Err(UNKNOWN.into()) }
    }

    fn op(&mut self, mnemonic: &mut Mnemonic, operands: &[Operand<'a>]) -> Decoded<Op> {
        let first_type = mnemonic.types.first().copied().ok_or(UNKNOWN);
        let sets_carry = mnemonic.take("cc");
        if let [result, sources @ ..] = operands
            && (sets_carry || matches!(mnemonic.base, "addc" | "subc" | "madc"))
        {
            let f = integer::with_carry(mnemonic, first_type?).ok_or(UNKNOWN)?;
            let [a, b, c] = self.slots(sources, Self::source)?;
            let carry_out = if sets_carry { self.carry } else { self.sink };
            let results = [self.result(result)?, carry_out, self.sink, self.sink];
            return Ok(Op::ComputeWide(results, [a, b, c, self.carry], f));
        }
        Ok(match (mnemonic.base, operands) {
            ("exit", []) => Op::Exit,
            ("trap", []) => Op::Trap,
            ("bar" | "barrier", [Operand::Number(0)]) if mnemonic.take("sync") => Op::Barrier,
            ("mov", [Operand::Group(parts), whole]) => {
                let width = first_type?.bits / parts.len() as u32;
                let unpack = move |[v, ..]: [u64; 4]| [0, 1, 2, 3].map(|i| v >> (i * width % 64));
                self.wide(parts, members(whole), Box::new(unpack))?
            }
            ("mov", [whole, Operand::Group(parts)]) => {
                let count = parts.len();
                let part = Type { class: Class::Unsigned, bits: first_type?.bits / count as u32 };
                let pack = move |v: [u64; 4]| {
                    [v[..count].iter().rfold(0, |all, &v| all << part.bits | part.extend(v)); 4]
                };
                self.wide(members(whole), parts, Box::new(pack))?
            }
            ("mov", [to, from]) => Op::Move(self.result(to)?, self.source(from)?),
            ("bfi", [result, sources @ ..]) => {
                self.wide(members(result), sources, integer::insert_field(first_type?))?
            }
            ("ld" | "ldu", [results, address]) => {
                let slots = self.slots(members(results), Self::result)?;
                Op::Load(self.access(mnemonic, address, slots)?)
            }
            ("st", [address, values]) => {
                let slots = self.slots(members(values), Self::source)?;
                Op::Store(self.access(mnemonic, address, slots)?)
            }
            ("atom", [result, address, values @ ..]) => {
                let result = self.result(result)?;
                self.atomic(mnemonic, result, address, values)?
            }
            ("red", [address, values @ ..]) => self.atomic(mnemonic, self.sink, address, values)?,
            ("shfl", [results, sources @ ..]) if mnemonic.take("sync") => {
                let mode = match mnemonic.take_first() {
                    Some("up") => ShuffleMode::Up,
                    Some("down") => ShuffleMode::Down,
                    Some("bfly") => ShuffleMode::Butterfly,
                    Some("idx") => ShuffleMode::Index,
                    _ => return Err(UNKNOWN.into()),
                };
                let [result, in_range] = self.slots(members(results), Self::result)?;
                let [value, lane, clamp, members] = self.slots(sources, Self::source)?;
                Op::Shuffle(Shuffle { mode, result, in_range, value, lane, clamp, members })
            }
            (_, [result, sources @ ..]) => {
                let f = computation(mnemonic).ok_or(UNKNOWN)?;
                Op::Compute(self.result(result)?, self.slots(sources, Self::source)?, f)
            }
            _ => return Err(UNKNOWN.into()),
        })
    }

    fn atomic(
        &mut self,
        mnemonic: &mut Mnemonic,
        result: Slot,
        address: &Operand<'a>,
        values: &[Operand<'a>],
    ) -> Decoded<Op> {
        let [b, c] = self.slots(values, Self::source)?;
        let access = self.access(mnemonic, address, [result, b, c, self.sink])?;
        let of = access.element;
        let update = match mnemonic.take_first() {
            Some("exch") => function(|_, new, _| new),
            Some("cas") => {
                function(move |old, b, c| if of.extend(old) == of.extend(b) { c } else { old })
            }
            // The hardware's float32 addition on global memory flushes subnormal numbers.
            Some("add") if of == (Type { class: Class::Float, bits: 32 }) => {
                float::decode(&mut Mnemonic::new("add.ftz"), of)
            }
            Some(base @ ("add" | "min" | "max" | "and" | "or" | "xor")) => {
                let mut plain = Mnemonic::new(base);
                plain.types.push(of);
                computation(&mut plain)
            }
            _ => None,
        };
        Ok(Op::Atomic(access, update.ok_or(UNKNOWN)?))
    }
}
