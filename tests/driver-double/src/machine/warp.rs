//! Exchanges values between the lanes of a warp.

use super::thread::Thread;
use crate::fault::{Checked, Fault, Kind};
use crate::program::{Op, Program, Shuffle, ShuffleMode};

/// The lane to read from, or `None` where the thread keeps its own value.
fn source_lane(shuffle: &Shuffle, thread: &Thread, lane: usize) -> Option<usize> {
    let lane = lane as i32;
    let operand = thread.get(shuffle.lane) as i32 & 31;
    let control = thread.get(shuffle.clamp) as i32;
    let segment = control >> 8 & 31;
    let bound = lane & segment | control & 31 & !segment;
    let source = match shuffle.mode {
        ShuffleMode::Up => lane - operand,
        ShuffleMode::Down => lane + operand,
        ShuffleMode::Butterfly => lane ^ operand,
        ShuffleMode::Index => lane & segment | operand & !segment,
    };
    let in_range = if shuffle.mode == ShuffleMode::Up { source >= bound } else { source <= bound };
    in_range.then_some(source as usize)
}

/// Carries out one shuffle that lanes wait at, and gives its members. `None` if none waits at one.
pub fn shuffle(program: &Program, lanes: &mut [Option<Thread>]) -> Checked<Option<u32>> {
    let waiting = lanes.iter().enumerate().find_map(|(lane, thread)| {
        let thread = thread.as_ref()?;
        let Op::Shuffle(shuffle) = &program.steps[thread.at].op else { return None };
        Some((lane, thread.at, shuffle, thread.get(shuffle.members) as u32))
    });
    let Some((first, at, shuffle, members)) = waiting else { return Ok(None) };
    let is_member = |lane: usize| members >> lane & 1 == 1;
    let diverged = |problem: String| {
        let line = program.steps[at].line;
        Fault::new(Kind::Divergence, format!("{problem} the shuffle at PTX line {line}"))
    };
    if !is_member(first) {
        return Err(diverged(format!("lane {first} is not in the mask of")));
    }
    let mut values = [None; super::WARP];
    for (lane, thread) in lanes.iter().enumerate().filter(|&(lane, _)| is_member(lane)) {
        match thread {
            Some(thread) if thread.at == at => values[lane] = Some(thread.get(shuffle.value)),
            Some(_) => return Err(diverged(format!("lane {lane} does not reach"))),
            None => {}
        }
    }
    for (lane, thread) in lanes.iter_mut().enumerate().filter(|&(lane, _)| is_member(lane)) {
        let Some(thread) = thread else { continue };
        let source = source_lane(shuffle, thread, lane);
        let value = values[source.unwrap_or(lane)]
            .ok_or_else(|| diverged(format!("lane {lane} reads from a lane that is not in")))?;
        thread.set(shuffle.result, value);
        thread.set(shuffle.in_range, source.is_some().into());
    }
    Ok(Some(members))
}
