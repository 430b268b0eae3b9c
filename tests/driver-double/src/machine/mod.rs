//! Runs a launch: block by block, and each thread until it must wait for others.

mod shared;
mod thread;
mod warp;
mod wmma;

use std::sync::Arc;

use crate::fault::{Checked, Fault, Kind};
use crate::memory::Memory;
use crate::program::{Op, Program, SPECIALS};
use shared::Shared;
use thread::{Thread, World};

const WARP: usize = 32;

pub struct Launch {
    pub program: Arc<Program>,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub dynamic_shared: usize,
    pub parameters: Vec<u8>,
    /// Differs from launch to launch.
    pub salt: u64,
}

fn coordinates(index: u64, extent: [u32; 3]) -> [u64; 3] {
    let [x, y, _] = extent.map(u64::from);
    [index % x, index / x % y, index / x / y]
}

fn volume(extent: [u32; 3]) -> u64 {
    extent.map(u64::from).iter().product()
}

impl Launch {
    pub fn run(&self, device: usize, memory: &mut Memory) -> Checked<()> {
        let shared = Shared::new(self.program.shared_size + self.dynamic_shared);
        let world = World { device, memory, shared, parameters: &self.parameters };
        let mut runner = Runner { launch: self, world, spare: Vec::new() };
        // Backwards, since a kernel may not count on any order of its blocks.
        (0..volume(self.grid)).rev().try_for_each(|block| {
            runner.block(block).map_err(|mut fault| {
                fault.detail += &format!(", in block {block} of {}", self.program.name);
                fault
            })
        })
    }
}

struct Runner<'a> {
    launch: &'a Launch,
    world: World<'a>,
    /// Finished threads, whose registers the next ones take over as they are.
    spare: Vec<Thread>,
}

impl Runner<'_> {
    fn start(&mut self, block: u64, id: u64) -> Thread {
        let Launch { program, grid, block: shape, .. } = self.launch;
        let mut thread = self.spare.pop().unwrap_or_else(|| Thread::new(program));
        let places = [
            coordinates(id, *shape),
            shape.map(u64::from),
            coordinates(block, *grid),
            grid.map(u64::from),
        ];
        thread.registers[..SPECIALS.len() - 1].copy_from_slice(places.as_flattened());
        thread.registers[SPECIALS.len() - 1] = id % WARP as u64;
        (thread.id, thread.at) = (id as u16, 0);
        thread
    }

    /// Gives the thread back unless it has ended.
    fn advance(&mut self, mut thread: Thread) -> Checked<Option<Thread>> {
        let program = &self.launch.program;
        if let Err(mut fault) = thread.run(program, &mut self.world) {
            let line = program.steps[thread.at].line;
            fault.detail += &format!(", at PTX line {line}, in thread {}", thread.id);
            return Err(fault);
        }
        if matches!(program.steps[thread.at].op, Op::Exit) {
            self.spare.push(thread);
            return Ok(None);
        }
        Ok(Some(thread))
    }

    fn resume(&mut self, waiting: &mut Option<Thread>) -> Checked<()> {
        if let Some(mut thread) = waiting.take() {
            thread.at += 1;
            *waiting = self.advance(thread)?;
        }
        Ok(())
    }

    /// Carries out what a warp does as one, until each of its threads has ended or is at a barrier.
    fn settle(&mut self, lanes: &mut [Option<Thread>]) -> Checked<()> {
        let Launch { program, salt, .. } = self.launch;
        loop {
            let members = match warp::shuffle(program, lanes)? {
                Some(members) => members,
                None if wmma::step(program, lanes, &mut self.world, *salt)? => u32::MAX,
                None => return Ok(()),
            };
            for (lane, thread) in lanes.iter_mut().enumerate() {
                if members >> lane & 1 == 1 {
                    self.resume(thread)?;
                }
            }
        }
    }

    fn block(&mut self, block: u64) -> Checked<()> {
        self.world.shared.begin_block();
        let mut threads = Vec::new();
        for id in 0..volume(self.launch.block) {
            let thread = self.start(block, id);
            threads.push(self.advance(thread)?);
        }
        loop {
            threads.chunks_mut(WARP).try_for_each(|lanes| self.settle(lanes))?;
            let Some(barrier) = threads.iter().flatten().next().map(|thread| thread.at) else {
                return Ok(());
            };
            // Before Volta a barrier counts warps, so every thread must reach the same one.
            if threads.iter().flatten().any(|thread| thread.at != barrier) {
                let line = self.launch.program.steps[barrier].line;
                let detail = format!("not all threads reach the barrier at PTX line {line}");
                return Err(Fault::new(Kind::Divergence, detail));
            }
            self.world.shared.pass_barrier();
            threads.iter_mut().try_for_each(|thread| self.resume(thread))?;
        }
    }
}
