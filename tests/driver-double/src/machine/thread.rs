//! Runs one thread's instructions.

use super::shared::{ATOMIC, Shared, within};
use crate::fault::{Checked, Fault, Kind};
use crate::memory::{LOCAL_WINDOW, Memory, SHARED_WINDOW, same_allocation};
use crate::program::{Access, Op, Program, Slot};
use crate::ptx::Space;

/// What the threads of a block have in common.
pub struct World<'a> {
    pub device: usize,
    pub memory: &'a mut Memory,
    pub shared: Shared,
    pub parameters: &'a [u8],
}

pub struct Thread {
    pub id: u16,
    /// The step that runs next, or at which the thread has stopped.
    pub at: usize,
    pub registers: Vec<u64>,
    local: Vec<u8>,
}

#[inline]
fn little_endian(bytes: &[u8]) -> u64 {
    match *bytes {
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        _ => bytes.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte)),
    }
}

#[inline]
fn resolved(space: Space, address: u64) -> Space {
    match space {
        Space::Generic if same_allocation(address, SHARED_WINDOW) => Space::Shared,
        Space::Generic if same_allocation(address, LOCAL_WINDOW) => Space::Local,
        named => named,
    }
}

impl Thread {
    pub fn new(program: &Program) -> Self {
        let local = vec![0xA5; program.local_size];
        Self { id: 0, at: 0, registers: program.registers.clone(), local }
    }

    #[inline]
    pub fn get(&self, slot: Slot) -> u64 {
        self.registers[slot as usize]
    }

    #[inline]
    pub fn set(&mut self, slot: Slot, value: u64) {
        self.registers[slot as usize] = value;
    }

    /// Runs up to the next barrier, exit, or instruction of the whole warp.
    pub fn run(&mut self, program: &Program, world: &mut World) -> Checked<()> {
        loop {
            let step = &program.steps[self.at];
            if (self.get(step.guard) & 1 == 1) == step.wanted {
                match &step.op {
                    Op::Move(to, from) => self.set(*to, self.get(*from)),
                    Op::Compute(to, [a, b, c], f) => {
                        self.set(*to, f(self.get(*a), self.get(*b), self.get(*c)));
                    }
                    Op::ComputeWide(to, from, f) => {
                        for (slot, value) in to.iter().zip(f(from.map(|slot| self.get(slot)))) {
                            self.set(*slot, value);
                        }
                    }
                    Op::Load(access) => {
                        let values = self.load(world, access, self.id)?;
                        for (slot, value) in access.slots[..access.count].iter().zip(values) {
                            self.set(*slot, value);
                        }
                    }
                    Op::Store(access) => {
                        self.store(world, access, self.id, access.slots.map(|s| self.get(s)))?;
                    }
                    Op::Atomic(access, update) => {
                        let [result, b, c, _] = access.slots;
                        let [old, ..] = self.load(world, access, ATOMIC)?;
                        let new = update(old, self.get(b), self.get(c));
                        self.store(world, access, ATOMIC, [new; 4])?;
                        self.set(result, old);
                    }
                    Op::Branch(target) => {
                        self.at = *target;
                        continue;
                    }
                    Op::Trap => return Err(Fault::new(Kind::Trap, "the kernel trapped")),
                    Op::Shuffle(_) | Op::Wmma(_) | Op::Barrier | Op::Exit => return Ok(()),
                }
            }
            self.at += 1;
        }
    }

    /// The space, address and size of an access.
    #[inline]
    fn place(&self, access: &Access) -> Checked<(Space, u64, usize)> {
        let address = self.get(access.base).wrapping_add(access.offset);
        let size = access.element.size() * access.count;
        if address & (size as u64 - 1) != 0 {
            return Err(Fault::new(Kind::Misaligned, format!("{size} bytes at {address:#x}")));
        }
        Ok((access.space, address, size))
    }

    #[inline]
    fn bytes<'w>(
        &'w self,
        world: &'w mut World,
        (space, address, size): (Space, u64, usize),
        who: u16,
    ) -> Checked<&'w [u8]> {
        Ok(match resolved(space, address) {
            Space::Generic | Space::Global => world.memory.read(world.device, address, size)?,
            Space::Shared => world.shared.read(who, address, size)?,
            Space::Local => &self.local[within("local", &self.local, address, size)?],
            Space::Param => &world.parameters[within("param", world.parameters, address, size)?],
        })
    }

    #[inline]
    fn bytes_mut<'w>(
        &'w mut self,
        world: &'w mut World,
        (space, address, size): (Space, u64, usize),
        who: u16,
    ) -> Checked<&'w mut [u8]> {
        Ok(match resolved(space, address) {
            Space::Generic | Space::Global => world.memory.write(world.device, address, size)?,
            Space::Shared => world.shared.write(who, address, size)?,
            Space::Local => {
                let range = within("local", &self.local, address, size)?;
                &mut self.local[range]
            }
            Space::Param => return Err(Fault::new(Kind::OutOfBounds, "a store to a parameter")),
        })
    }

    pub fn load_element(
        &self,
        world: &mut World,
        space: Space,
        address: u64,
        size: usize,
    ) -> Checked<u64> {
        self.bytes(world, (space, address, size), self.id).map(little_endian)
    }

    pub fn store_element(
        &mut self,
        world: &mut World,
        space: Space,
        address: u64,
        bytes: &[u8],
    ) -> Checked<()> {
        self.bytes_mut(world, (space, address, bytes.len()), self.id)?.copy_from_slice(bytes);
        Ok(())
    }

    fn load(&self, world: &mut World, access: &Access, who: u16) -> Checked<[u64; 4]> {
        let bytes = self.bytes(world, self.place(access)?, who)?;
        let width = access.element.size();
        let mut values = [0; 4];
        for (index, value) in values[..access.count].iter_mut().enumerate() {
            *value = access.element.extend(little_endian(&bytes[index * width..][..width]));
        }
        Ok(values)
    }

    fn store(
        &mut self,
        world: &mut World,
        access: &Access,
        who: u16,
        values: [u64; 4],
    ) -> Checked<()> {
        let place = self.place(access)?;
        let bytes = self.bytes_mut(world, place, who)?;
        let width = access.element.size();
        for (element, value) in bytes.chunks_exact_mut(width).zip(values) {
            element.copy_from_slice(&value.to_le_bytes()[..width]);
        }
        Ok(())
    }
}
