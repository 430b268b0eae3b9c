//! Runs a [`Chain`]: each of its loops in turn, on a block that stays in the first-level cache.

use std::ops::Range;
use std::slice::{from_raw_parts, from_raw_parts_mut};

use bytemuck::cast_slice_mut;
use smallvec::{SmallVec, smallvec};
use tenon_backend::chain::{Chain, Link};
use tenon_backend::{Array, DType, Output, Result};

use crate::loops::{self, Body, Loop};
use crate::reader::Reader;
use crate::simd::prefetch;
use crate::threads::{self, SharedSlice};
use crate::{caches, elementwise, storage};

/// Beyond the chain's own slots, two hold widened operands, and one a result before it is narrowed.
const WIDE: usize = Chain::MOST_SLOTS;
/// The places that an instruction names: inputs, results, slots and constants, in that order.
const RESULTS: usize = Chain::MOST_INPUTS;
const SLOTS: usize = RESULTS + Chain::MOST_RESULTS;
const CONSTANTS: usize = SLOTS + WIDE + 3;

/// A place, and the width of the elements there.
type Place = (usize, usize);
/// Where the inputs and the results of one block are.
type Places = [*mut u8; SLOTS];

struct Instruction {
    body: Body,
    /// Those that the body doesn't read have no width.
    sources: [Place; 3],
    target: Place,
}

pub struct Program {
    instructions: Vec<Instruction>,
    /// A block of each.
    constants: Vec<Vec<u64>>,
    /// The elements in a block, and the words that a slot takes for them.
    block: usize,
    slot_words: usize,
    slots: usize,
    pub cost: usize,
}

fn loop_of(link: Link, from: DType, to: DType) -> Loop {
    match link {
        Link::Unary(op) => loops::unary(op, from),
        Link::Slope(op) => loops::slope(op, from).expect("the kernel is supported"),
        Link::Binary(op) => loops::binary(op, from),
        Link::Where => loops::select(to),
        Link::Cast => loops::cast(from, to),
        Link::Input(_) | Link::Constant(_) => unreachable!("{link:?} computes nothing"),
    }
}

impl Program {
    pub fn of(chain: &Chain, len: usize) -> &Self {
        let compiled = chain.compiled.get_or_init(|| Box::new(Self::new(chain, len)));
        compiled.downcast_ref().expect("a chain runs on one backend")
    }

    fn new(chain: &Chain, len: usize) -> Self {
        let width = chain.steps.iter().map(|step| step.dtype.widened().size()).fold(1, usize::max);
        // All slots, and the inputs that are on their way, take half of the cache.
        let block = (caches::sizes().first / 2 / Chain::MOST_SLOTS / width).next_power_of_two() / 2;
        let block = block.min(len);
        let slot_words = (block * width).next_multiple_of(64) / 8;
        let (instructions, constants) = (Vec::new(), Vec::new());
        let mut program = Self { instructions, constants, block, slot_words, slots: 0, cost: 0 };
        let mut places: Vec<Place> = Vec::new();
        for (number, step) in chain.steps.iter().enumerate() {
            let (size, result) =
                (step.dtype.size(), chain.results.iter().position(|&r| r == number));
            let target =
                (result.map_or(SLOTS + chain.slots[number], |result| RESULTS + result), size);
            places.push(if let Link::Input(input) = step.link {
                (input, size)
            } else if let Link::Constant(bits) = step.link {
                let word = (0..8 / size).fold(0, |word, i| word | bits << (8 * size * i));
                program.constants.push(vec![word; slot_words]);
                (CONSTANTS + program.constants.len() - 1, size)
            } else {
                let (from, sources) = (&chain.steps[step.operands[0]], step.operands.iter());
                let each = loop_of(step.link, from.dtype, step.dtype);
                let sources = sources.map(|&operand| places[operand]).collect();
                program.add(each, [from.dtype, step.dtype], sources, target);
                target
            });
        }
        program
    }

    fn add(
        &mut self,
        each: Loop,
        [from, to]: [DType; 2],
        mut sources: SmallVec<[Place; 3]>,
        target: Place,
    ) {
        let mut push = |each: Loop, read: SmallVec<[Place; 3]>, target: Place| {
            let sources = std::array::from_fn(|i| read.get(i).copied().unwrap_or((target.0, 0)));
            self.instructions.push(Instruction { body: each.body, sources, target });
            self.cost += each.cost * target.1.div_ceil(4);
            self.slots = self.slots.max((target.0 + 1).saturating_sub(SLOTS));
        };
        let wide = |slot: usize| (SLOTS + WIDE + slot, size_of::<f32>());
        for (slot, source) in sources.iter_mut().enumerate().filter(|_| each.widens) {
            push(loops::cast(from, DType::F32), smallvec![*source], wide(slot));
            *source = wide(slot);
        }
        if each.widens && to.is_half() {
            push(each, sources, wide(2));
            push(loops::cast(DType::F32, to), smallvec![wide(2)], target);
        } else {
            push(each, sources, target);
        }
    }

    /// Runs each loop on `count` elements, at most a block, after calling `between` with its number.
    ///
    /// # Safety
    /// The places of the chain's inputs are readable for `count` elements, and those of its results
    /// writable. `scratch` has room for the slots.
    #[inline(always)]
    unsafe fn run(&self, places: &Places, scratch: *mut u8, count: usize, between: impl Fn(usize)) {
        let address = |place: usize| match place {
            ..SLOTS => places[place],
            SLOTS..CONSTANTS => scratch.wrapping_add((place - SLOTS) * self.slot_words * 8),
            CONSTANTS.. => self.constants[place - CONSTANTS].as_ptr().cast::<u8>().cast_mut(),
        };
        for (number, Instruction { body, sources, target }) in self.instructions.iter().enumerate()
        {
            between(number);
            // SAFETY: a slot or a constant holds a block, and the caller vouches for the rest. A
            // target is a slot or a result, and never a source that has a width.
            unsafe {
                let read = |(place, width): Place| from_raw_parts(address(place), count * width);
                let read = [read(sources[0]), read(sources[1]), read(sources[2])];
                body(&read, from_raw_parts_mut(address(target.0), count * target.1));
            }
        }
    }
}

#[derive(Clone)]
enum Input<'a> {
    Run(&'a [u8], usize),
    Strided(Box<Reader<'a>>, usize),
}

/// Computes any run of a chain's elements.
#[derive(Clone)]
pub struct Evaluator<'a> {
    program: &'a Program,
    inputs: SmallVec<[Input<'a>; 4]>,
    scratch: SmallVec<[u64; 64]>,
}

impl<'a> Evaluator<'a> {
    #[inline]
    pub fn new(program: &'a Program, inputs: &[&'a Array]) -> Self {
        let input = |&x: &&'a Array| match x.layout().is_contiguous() {
            true => {
                let width = x.dtype().size();
                Input::Run(&storage::bytes(x.storage())[x.layout().offset() * width..], width)
            }
            false => Input::Strided(Box::new(Reader::from(x, x.dtype(), 0)), x.layout().offset()),
        };
        // Slots that start on a cache line are worth a little room, unless they are tiny.
        let words = program.slots * program.slot_words + if program.block > 64 { 8 } else { 0 };
        Self { program, inputs: inputs.iter().map(input).collect(), scratch: smallvec![0; words] }
    }

    /// Fills `results`, which have elements of these widths, from row-major position `first` on.
    #[inline]
    pub fn run(&mut self, first: usize, results: &mut [(&mut [u8], usize)]) {
        let Program { instructions, block, slot_words, slots, .. } = self.program;
        let len = results[0].0.len() / results[0].1;
        let spare = self.scratch.len() - slots * slot_words;
        let start = self.scratch.as_ptr().align_offset(64).min(spare);
        let scratch = cast_slice_mut::<u64, u8>(&mut self.scratch[start..]).as_mut_ptr();
        let mut places = [std::ptr::null_mut::<u8>(); SLOTS];
        for done in (0..len).step_by(*block) {
            let (at, count) = (first + done, (len - done).min(*block));
            for (place, input) in places.iter_mut().zip(&mut self.inputs) {
                let elements = match input {
                    Input::Run(bytes, width) => &bytes[at * *width..][..count * *width],
                    Input::Strided(reader, origin) => {
                        reader.seek(*origin, at);
                        reader.next(count)
                    }
                };
                *place = elements.as_ptr().cast_mut();
            }
            for (place, (bytes, width)) in places[RESULTS..].iter_mut().zip(&mut *results) {
                *place = bytes[done * *width..][..count * *width].as_mut_ptr();
            }
            let between = |number| {
                if done + count < len {
                    let next = at + count..at + count + block;
                    fetch_ahead(&self.inputs, next, [number, instructions.len()]);
                }
            };
            // SAFETY: each place was cut to `count` elements above, and a reader's block lasts until
            // its next one. The scratch was made for this program.
            unsafe { self.program.run(&places, scratch, count, between) };
        }
    }
}

/// Asks for one of so many parts of the next block, so that memory is busy during every loop.
#[inline]
fn fetch_ahead(inputs: &[Input], block: Range<usize>, [part, parts]: [usize; 2]) {
    for input in inputs {
        if let Input::Run(bytes, width) = input {
            let (start, lines) = (block.start * width, block.len() * width / 64);
            for line in lines * part / parts..lines * (part + 1) / parts {
                prefetch(bytes.as_ptr().wrapping_add(start + 64 * line));
            }
        }
    }
}

/// Gives its results, and leaves out any reduction.
pub fn run(chain: &Chain, inputs: &[&Array], outputs: &mut [Output]) -> Result<()> {
    let len = outputs[0].layout.len();
    let program = Program::of(chain, len);
    if len == program.block && inputs.iter().all(|x| x.layout().is_contiguous()) {
        run_one_block(program, inputs, outputs);
        return Ok(());
    }
    run_blocks(program, inputs, outputs)
}

/// For compact inputs. Setting up an [`Evaluator`] would take longer than a small chain does.
#[inline(always)]
fn run_one_block(program: &Program, inputs: &[&Array], outputs: &mut [Output]) {
    let (mut places, count) = ([std::ptr::null_mut(); SLOTS], program.block);
    for (place, x) in places.iter_mut().zip(inputs) {
        let (start, width) = (x.layout().offset(), x.dtype().size());
        *place = storage::bytes(x.storage())[start * width..][..count * width].as_ptr().cast_mut();
    }
    for (place, out) in places[RESULTS..].iter_mut().zip(outputs) {
        *place = storage::bytes_mut(out.storage)[..count * out.dtype.size()].as_mut_ptr();
    }
    let (mut few, mut many) = ([0u64; 32], Vec::new());
    let words = program.slots * program.slot_words;
    let scratch = few.get_mut(..words).unwrap_or_else(|| {
        many.resize(words, 0);
        &mut many
    });
    // SAFETY: the places were cut to a block, and the scratch to the slots.
    unsafe { program.run(&places, scratch.as_mut_ptr().cast(), count, |_| ()) }
}

#[inline(never)]
fn run_blocks(program: &Program, inputs: &[&Array], outputs: &mut [Output]) -> Result<()> {
    let len = outputs[0].layout.len();
    let results = outputs.iter_mut().map(|out| (storage::bytes_mut(out.storage), out.dtype.size()));
    let mut results: SmallVec<[_; Chain::MOST_RESULTS]> = results.collect();
    if len == program.block {
        Evaluator::new(program, inputs).run(0, &mut results);
        return Ok(());
    }
    let inputs = inputs.iter().map(|x| elementwise::readable(x)).collect::<Result<Vec<_>>>()?;
    let evaluator = Evaluator::new(program, &Vec::from_iter(inputs.iter().map(|x| &**x)));
    let results = results.into_iter().map(|(bytes, width)| (SharedSlice::new(bytes), width));
    let results: SmallVec<[_; Chain::MOST_RESULTS]> = results.collect();
    let tasks = threads::tasks_for(len.saturating_mul(program.cost));
    let share = len.div_ceil(tasks).next_multiple_of(program.block);
    threads::for_each(len.div_ceil(share), &|task| {
        let (first, count) = (task * share, share.min(len - task * share));
        let parts = results.iter().map(|(all, width)| {
            // SAFETY: the tasks' ranges are disjoint, and no two runs of one task overlap.
            (unsafe { all.part(first * width, count * width) }, *width)
        });
        evaluator.clone().run(first, &mut parts.collect::<SmallVec<[_; Chain::MOST_RESULTS]>>());
        Ok(())
    })
}
