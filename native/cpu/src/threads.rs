//! The thread pool. The caller works too, and workers spin briefly before they sleep, so that an op
//! of a few dozen microseconds gains from it. One op has the pool at a time; others run alone.

use std::any::Any;
use std::cell::Cell;
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicPtr, AtomicUsize};
use std::sync::{Mutex, OnceLock, PoisonError, TryLockError};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use tenon_backend::{Error, Result};

/// The least work worth a task, in units of one `float32` addition in the cache (about 0.1 ns).
/// Handing a task to a spinning worker costs about a tenth of it.
const TASK_WORK: usize = 1 << 16;
const TASKS_PER_THREAD: usize = 16;
/// Long enough to bridge the gap between one op and the next.
const SPIN: Duration = Duration::from_micros(200);
/// After this, a thread that spins offers its processor: the one that it waits for may be on it too.
const PURE_SPIN: Duration = Duration::from_micros(10);

static COUNT: AtomicUsize = AtomicUsize::new(1);
/// Locked by the op that has the pool.
static WORKERS: Mutex<Vec<Thread>> = Mutex::new(Vec::new());
static JOB: AtomicPtr<Job<'static>> = AtomicPtr::new(std::ptr::null_mut());
/// The number of jobs so far, above that of the threads that the last one needs.
static POSTED: Padded = Padded(AtomicUsize::new(0));
const THREAD_BITS: u32 = 24;
/// How many workers may be reading [`JOB`].
static READERS: Padded = Padded(AtomicUsize::new(0));

/// Threads spin on it, so it has a cache line to itself.
#[repr(align(128))]
struct Padded(AtomicUsize);

pub fn set_count(count: usize) {
    COUNT.store(count.max(1), Relaxed);
}

pub fn count() -> usize {
    COUNT.load(Relaxed)
}

/// How many tasks this much work should be cut into.
#[inline]
pub fn tasks_for(work: usize) -> usize {
    tasks_among(count(), work)
}

#[inline]
pub fn tasks_among(threads: usize, work: usize) -> usize {
    match threads {
        1 => 1,
        _ => (work / TASK_WORK).clamp(1, threads * TASKS_PER_THREAD),
    }
}

/// How many of so many units, each of which takes `work`, go to one task.
#[inline]
fn chunk_for(threads: usize, units: usize, work: usize) -> usize {
    let tasks = tasks_among(threads, units.saturating_mul(work)).min(units);
    // Where units are small, chunks start on cache lines and hold whole vectors.
    units.div_ceil(tasks).next_multiple_of(if units > 256 * tasks { 64 } else { 1 })
}

/// The most work that a thread gets, as a multiple of an even share, if each takes the next task
/// when it is free.
#[cfg(test)]
pub fn imbalance(threads: usize, tasks: impl Iterator<Item = usize>) -> f64 {
    let mut loads = vec![0; threads];
    tasks.for_each(|work| *loads.iter_mut().min().unwrap() += work);
    (loads.iter().max().unwrap() * threads) as f64 / loads.iter().sum::<usize>() as f64
}

type Task<'a> = dyn Fn(usize) -> Result<()> + Sync + 'a;

/// The tasks that one thread starts on. Op after op it then meets the same part of the data, which
/// is still in its cache.
#[repr(align(128))]
struct Share {
    next: AtomicUsize,
    end: usize,
    /// The task in which this share's thread ran out of memory.
    starved: OnceLock<usize>,
}

impl Share {
    /// The tasks that no thread has taken yet. Each comes to one thread only.
    fn claims(&self) -> impl Iterator<Item = usize> {
        // Each thread looks into every share in the end, and must not write those that are done.
        let claim =
            || (self.next.load(Relaxed) < self.end).then(|| self.next.fetch_add(1, Relaxed));
        std::iter::from_fn(claim).take_while(|&task| task < self.end)
    }
}

enum Fault {
    Error(Error),
    Panic(Box<dyn Any + Send>),
}

struct Job<'a> {
    task: &'a Task<'a>,
    shares: Vec<Share>,
    fault: Mutex<Option<Fault>>,
}

impl Job<'_> {
    /// Does this thread's share, then helps with the others'. Never unwinds.
    fn work(&self, thread: usize) {
        let Some((earlier, rest)) = self.shares.split_at_checked(thread) else { return };
        // A worker that was late for the job before may come twice, and only one task can be noted.
        let Some(own) = rest.first().filter(|own| own.starved.get().is_none()) else { return };
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            let mut tasks = rest.iter().chain(earlier).flat_map(Share::claims);
            tasks.try_for_each(|task| (self.task)(task).map_err(|error| (task, error)))
        }));
        let fault = match outcome {
            Ok(Ok(())) => return,
            Ok(Err((task, Error::OutOfMemory(_)))) => {
                own.starved.get_or_init(|| task);
                return;
            }
            Ok(Err((_, error))) => Fault::Error(error),
            Err(payload) => Fault::Panic(payload),
        };
        self.fault.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(fault);
    }
}

/// Calls `task` with each number below `tasks`, in any order and on any thread. An error or a panic
/// in one reaches the caller.
///
/// No two runs of a task overlap, and one that succeeds is never repeated. One that runs out of
/// memory is run again, so a task must allocate before it adds to a result.
#[inline]
pub fn for_each(tasks: usize, task: &Task) -> Result<()> {
    if tasks.min(count()) <= 1 { (0..tasks).try_for_each(task) } else { share_out(tasks, task) }
}

fn share_out(tasks: usize, task: &Task) -> Result<()> {
    let mut workers = match WORKERS.try_lock() {
        Ok(workers) => workers,
        Err(TryLockError::Poisoned(poisoned)) => poisoned.into_inner(),
        Err(TryLockError::WouldBlock) => return (0..tasks).try_for_each(task),
    };
    let threads = tasks.min(count());
    spawn_workers(&mut workers, threads - 1);
    let bound = |thread: usize| tasks * thread / threads;
    let share = |thread| Share {
        next: AtomicUsize::new(bound(thread)),
        end: bound(thread + 1),
        starved: OnceLock::new(),
    };
    let job = Job { task, shares: (0..threads).map(share).collect(), fault: Mutex::new(None) };
    JOB.store(std::ptr::from_ref(&job).cast_mut().cast(), SeqCst);
    let jobs = (POSTED.0.load(Relaxed) >> THREAD_BITS) + 1;
    POSTED.0.store(jobs << THREAD_BITS | threads, SeqCst);
    workers.iter().take(threads - 1).for_each(Thread::unpark);
    job.work(0);
    JOB.store(std::ptr::null_mut(), SeqCst);
    let done = || READERS.0.load(SeqCst) == 0;
    while !spin_until(done) {
        // A worker has a long task, or has lost its processor, perhaps to this thread.
        thread::sleep(SPIN / 4);
    }
    drop(workers);
    match job.fault.into_inner().unwrap_or_else(PoisonError::into_inner) {
        // Only the caller's thread can prompt a garbage collection, and alone it needs less.
        None => {
            let starved = job.shares.iter().filter_map(|share| share.starved.get().copied());
            starved.chain(job.shares.iter().flat_map(Share::claims)).try_for_each(task)
        }
        Some(Fault::Error(error)) => Err(error),
        Some(Fault::Panic(payload)) => resume_unwind(payload),
    }
}

/// The shares of workers that can't be started are done by the others.
fn spawn_workers(workers: &mut Vec<Thread>, wanted: usize) {
    while workers.len() < wanted {
        let number = workers.len() + 1;
        match thread::Builder::new()
            .name(format!("tenon-cpu-{number}"))
            .spawn(move || serve(number))
        {
            Ok(handle) => workers.push(handle.thread().clone()),
            Err(error) => {
                log::warn!("cpu: going on with {number} threads, as no more would start: {error}");
                return set_count(number);
            }
        }
    }
}

fn serve(number: usize) {
    let seen = Cell::new(0);
    // Jobs for fewer threads neither keep this one spinning nor send it to sleep early.
    let is_needed = || {
        let posted = POSTED.0.load(SeqCst);
        seen.replace(posted) != posted && number < posted % (1 << THREAD_BITS)
    };
    loop {
        while !spin_until(is_needed) {
            thread::park();
        }
        READERS.0.fetch_add(1, SeqCst);
        // SAFETY: `share_out` clears the pointer and then waits for readers to leave before its
        // job ends. This thread counts as one from before it read the pointer.
        if let Some(job) = unsafe { JOB.load(SeqCst).as_ref() } {
            job.work(number);
        }
        READERS.0.fetch_sub(1, SeqCst);
    }
}

/// Returns whether `condition` came true within [`SPIN`].
fn spin_until(condition: impl Fn() -> bool) -> bool {
    let mut start = None;
    loop {
        for _ in 0..64 {
            if condition() {
                return true;
            }
            std::hint::spin_loop();
        }
        match start.get_or_insert_with(Instant::now).elapsed() {
            waited if waited > SPIN => return false,
            waited if waited > PURE_SPIN => thread::yield_now(),
            _ => {}
        }
    }
}

/// Cuts `out` into chunks of whole `unit`s, each of which takes `work`, and calls `body` with the
/// number of the first unit of each chunk, and the chunk.
#[inline]
pub fn for_chunks<T: Send>(
    out: &mut [T],
    unit: usize,
    work: usize,
    body: impl Fn(usize, &mut [T]) -> Result<()> + Sync,
) -> Result<()> {
    if out.len().saturating_mul(work) < (2 * TASK_WORK).saturating_mul(unit) {
        // The usual way for a small op, with no division.
        return body(0, out);
    }
    let units = out.len() / unit;
    let step = chunk_for(count(), units, work);
    if step >= units {
        return body(0, out);
    }
    let shared = SharedSlice::new(out);
    for_each(units.div_ceil(step), &|task| {
        let first = task * step;
        // SAFETY: the tasks' ranges are disjoint, and no two runs of one task overlap.
        body(first, unsafe { shared.part(first * unit, step.min(units - first) * unit) })
    })
}

/// A slice that tasks write at once, each its own elements.
#[derive(Clone, Copy)]
pub struct SharedSlice<'a, T> {
    start: *mut T,
    len: usize,
    borrow: PhantomData<&'a mut [T]>,
}

// SAFETY: it gives out elements only through `part`, whose callers keep threads apart.
unsafe impl<T: Send> Sync for SharedSlice<'_, T> {}

impl<'a, T> SharedSlice<'a, T> {
    pub fn new(slice: &'a mut [T]) -> Self {
        Self { start: slice.as_mut_ptr(), len: slice.len(), borrow: PhantomData }
    }

    /// # Safety
    /// The elements are writable for as long as the result lives.
    pub unsafe fn from_raw(start: *mut T, len: usize) -> Self {
        Self { start, len, borrow: PhantomData }
    }

    /// Checks that `len` elements from `start` on are in the slice, and points to the first.
    #[inline]
    pub fn pointer(&self, start: usize, len: usize) -> *mut T {
        assert!(start <= self.len && len <= self.len - start);
        self.start.wrapping_add(start)
    }

    /// # Safety
    /// Nothing else uses these elements while the result lives.
    #[inline]
    pub unsafe fn part(&self, start: usize, len: usize) -> &'a mut [T] {
        // SAFETY: `pointer` checks the bounds, and the caller answers for exclusive use.
        unsafe { std::slice::from_raw_parts_mut(self.pointer(start, len), len) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_threads_get_a_fair_share_of_chunks() {
        for threads in [2, 16, 64] {
            for (units, work) in [(1 << 24, 1), (16_000_057, 3), (1_000_003, 30), (8191, 2000)] {
                let step = chunk_for(threads, units, work);
                let chunks = (0..units).step_by(step).map(|first| step.min(units - first));
                assert!(imbalance(threads, chunks) < 1.15, "{threads} threads, {units} units");
            }
        }
    }

    #[test]
    fn each_task_runs_once_while_callers_compete() {
        set_count(4);
        let caller = || {
            for tasks in 0..200 {
                let runs: Vec<_> = (0..tasks).map(|_| AtomicUsize::new(0)).collect();
                let task = |task: usize| {
                    runs[task].fetch_add(1, Relaxed);
                    Ok(())
                };
                for_each(tasks, &task).unwrap();
                assert!(runs.iter().all(|count| count.load(Relaxed) == 1));
            }
        };
        thread::scope(|scope| (0..3).for_each(|_| drop(scope.spawn(caller))));
    }

    #[test]
    fn only_a_task_that_ran_out_of_memory_is_run_again() {
        set_count(4);
        for starved in [0, 17, 63] {
            let runs: Vec<_> = (0..64).map(|_| AtomicUsize::new(0)).collect();
            let task = |task: usize| match runs[task].fetch_add(1, Relaxed) {
                0 if task == starved => Err(crate::Cpu::get().budget.refused(1)),
                _ => Ok(()),
            };
            // While another test has the pool, the caller works alone and gets the error itself.
            let attempt = |_| {
                thread::sleep(Duration::from_millis(10));
                runs.iter().for_each(|count| count.store(0, Relaxed));
                for_each(64, &task).is_ok()
            };
            assert!((0..6000).any(attempt));
            let repeated = (0..64).filter(|&task| runs[task].load(Relaxed) != 1);
            assert_eq!(repeated.collect::<Vec<_>>(), [starved]);
        }
    }

    #[test]
    fn a_fault_in_any_task_reaches_the_caller_and_the_pool_lives_on() {
        set_count(4);
        for faulty in 0..8 {
            let panics = |task| if task == faulty { panic!("planted") } else { Ok(()) };
            let payload = catch_unwind(|| for_each(8, &panics)).unwrap_err();
            assert_eq!(payload.downcast_ref(), Some(&"planted"));
            let fails =
                |task| if task == faulty { Err(Error::Invalid("planted".into())) } else { Ok(()) };
            assert_eq!(for_each(8, &fails).unwrap_err().to_string(), "planted");
        }
    }
}
