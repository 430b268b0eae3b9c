//! Carries out a warp's tensor-core instructions.
//!
//! NVIDIA doesn't say which thread holds which element of a fragment. Here that changes with each
//! launch, and with the fragment's role and order, so no kernel can depend on it.

use half::{bf16, f16};

use super::WARP;
use super::thread::{Thread, World};
use crate::fault::{Checked, Fault, Kind};
use crate::program::wmma::{Format, Fragment, Location, Role, Wmma};
use crate::program::{Op, Program};

const SIDE: usize = 16;

impl Format {
    fn size(self) -> usize {
        if matches!(self, Self::F16 | Self::Bf16) { 2 } else { 4 }
    }

    fn value(self, bits: u32) -> f32 {
        match self {
            Self::F16 => f16::from_bits(bits as u16).to_f32(),
            Self::Bf16 => bf16::from_bits(bits as u16).to_f32(),
            Self::Tf32 => f32::from_bits(bits & !0x1FFF),
            Self::F32 => f32::from_bits(bits),
        }
    }
}

/// Where a warp holds one element of a row-major matrix.
struct Holder {
    lane: usize,
    register: usize,
    shift: usize,
    element: usize,
}

impl Fragment {
    fn shape(&self) -> [usize; 2] {
        let depth = if self.format == Format::Tf32 { SIDE / 2 } else { SIDE };
        match self.role {
            Role::A => [SIDE, depth],
            Role::B => [depth, SIDE],
            Role::Sums => [SIDE, SIDE],
        }
    }

    /// A fragment of `f16` holds each element twice.
    fn holders(&self, salt: u64) -> impl Iterator<Item = Holder> {
        let kind = 2 * self.role as u64 + u64::from(self.is_column_major);
        let mixed = ((salt * 8 + kind + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 40) as usize;
        let (count, per_register) =
            (self.shape().iter().product::<usize>(), 4 / self.format.size());
        (0..WARP * self.slots.len() * per_register).map(move |place| Holder {
            lane: place % WARP,
            register: self.slots[place / WARP / per_register] as usize,
            shift: place / WARP % per_register * 16,
            // An odd factor permutes a power of two.
            element: (place * (mixed | 1) + (mixed >> 12)) % count,
        })
    }

    fn read(&self, lanes: &[&mut Thread], salt: u64) -> [f32; SIDE * SIDE] {
        let mut values = [0.0; SIDE * SIDE];
        for Holder { lane, register, shift, element } in self.holders(salt) {
            values[element] = self.format.value(lanes[lane].registers[register] as u32 >> shift);
        }
        values
    }

    /// The address of each element.
    fn addresses(
        &self,
        at: &Location,
        lanes: &[&mut Thread],
    ) -> Checked<impl Fn(usize) -> u64 + use<>> {
        let given = |thread: &Thread| {
            (thread.get(at.base).wrapping_add(at.offset), thread.get(at.stride) as u32)
        };
        let ((start, stride), size, columns) =
            (given(lanes[0]), self.format.size(), self.shape()[1]);
        if lanes.iter().any(|thread| given(thread) != (start, stride)) {
            return Err(Fault::new(
                Kind::Divergence,
                "the lanes of a wmma name different matrices",
            ));
        } else if !start.is_multiple_of(32) || !(stride as usize * size).is_multiple_of(16) {
            return Err(Fault::new(
                Kind::Misaligned,
                format!("a wmma at {start:#x}, stride {stride}"),
            ));
        }
        let steps = if at.is_column_major { [1, stride as usize] } else { [stride as usize, 1] };
        Ok(move |element: usize| {
            start + ((element / columns * steps[0] + element % columns * steps[1]) * size) as u64
        })
    }
}

/// Carries out the instruction that a warp waits at, and says whether there was one.
pub fn step(
    program: &Program,
    warp: &mut [Option<Thread>],
    world: &mut World,
    salt: u64,
) -> Checked<bool> {
    let waiting = warp.iter().flatten().find_map(|thread| match &program.steps[thread.at].op {
        Op::Wmma(wmma) => Some((thread.at, wmma)),
        _ => None,
    });
    let Some((at, wmma)) = waiting else { return Ok(false) };
    let mut lanes: Vec<_> = warp.iter_mut().flatten().filter(|thread| thread.at == at).collect();
    if lanes.len() != WARP {
        let detail = format!(
            "only {} lanes reach the wmma at PTX line {}",
            lanes.len(),
            program.steps[at].line
        );
        return Err(Fault::new(Kind::Divergence, detail));
    }
    match &**wmma {
        Wmma::Load(fragment, location) => {
            let (address, size) = (fragment.addresses(location, &lanes)?, fragment.format.size());
            for Holder { lane, register, shift, element } in fragment.holders(salt) {
                let bits =
                    lanes[lane].load_element(world, location.space, address(element), size)?;
                let register = &mut lanes[lane].registers[register];
                *register = if shift == 0 { bits } else { *register | bits << shift };
            }
        }
        Wmma::Store(fragment, location) => {
            let address = fragment.addresses(location, &lanes)?;
            for Holder { lane, register, element, .. } in fragment.holders(salt) {
                let bytes = (lanes[lane].registers[register] as u32).to_le_bytes();
                lanes[lane].store_element(world, location.space, address(element), &bytes)?;
            }
        }
        Wmma::Multiply([d, a, b, c]) => {
            let (depth, [a, b, c]) = (a.shape()[1], [a, b, c].map(|it| it.read(&lanes, salt)));
            for Holder { lane, register, element, .. } in d.holders(salt) {
                let term = |i: usize| {
                    f64::from(a[element / SIDE * depth + i])
                        * f64::from(b[i * SIDE + element % SIDE])
                };
                let sum = (0..depth).map(term).fold(f64::from(c[element]), |sum, term| sum + term);
                lanes[lane].registers[register] = (sum as f32).to_bits().into();
            }
        }
    }
    Ok(true)
}
