//! The state behind the driver's functions.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::ffi::CString;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use crate::fault::{Code, Failure, Fault, Kind, Outcome, code};
use crate::memory::Memory;
use crate::pose::{self, Pose};
use crate::program::Program;
use crate::stream::{Stream, Work};

/// A context, stream, event, module or function, as the caller sees it.
pub type Handle = usize;

/// A device's primary context has this handle, plus its ordinal.
pub const FIRST_CONTEXT: Handle = 0x1000;
const FIRST_HANDLE: Handle = 0x10000;
/// A real stream, too, makes the caller wait when it is this far behind.
const LONGEST_QUEUE: usize = 1024;

thread_local! {
    pub static CONTEXT_STACK: RefCell<Vec<Handle>> = const { RefCell::new(Vec::new()) };
}

#[derive(Default)]
pub struct Context {
    pub retained: u32,
    pub lost: Option<Code>,
}

pub struct Module {
    pub device: usize,
    pub functions: HashMap<String, Handle>,
    pub globals: Vec<u64>,
}

#[derive(Default)]
pub struct Driver {
    pub pose: Pose,
    pub initialised: bool,
    pub memory: Memory,
    pub pinned: BTreeMap<usize, Box<[u128]>>,
    pub contexts: HashMap<usize, Context>,
    pub streams: HashMap<Handle, Stream>,
    /// The stream and the place in it, once recorded.
    pub events: HashMap<Handle, Option<(Handle, u64)>>,
    pub modules: HashMap<Handle, Module>,
    pub functions: HashMap<Handle, (usize, Arc<Program>)>,
    /// The dynamic shared memory that a function was allowed beyond the usual.
    pub shared_allowances: HashMap<Handle, usize>,
    /// How many modules are being compiled, and the most that ever were.
    pub compiling: [usize; 2],
    /// Never shrinks, since `cuGetErrorString` hands out pointers into it.
    pub faults: Vec<(Code, CString)>,
    pub calls: HashMap<&'static str, u64>,
    handles: usize,
}

pub fn lock() -> MutexGuard<'static, Driver> {
    static DRIVER: LazyLock<Mutex<Driver>> = LazyLock::new(|| {
        let mut driver = Driver::default();
        if let Err(problem) = driver.pose.apply(&std::env::var(pose::VARIABLE).unwrap_or_default())
        {
            panic!("{}: {problem}", pose::VARIABLE);
        }
        Mutex::new(driver)
    });
    DRIVER.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs the body of the driver function `name`, unless the pose makes that fail.
pub fn call(name: &'static str, body: impl FnOnce(&mut Driver) -> Outcome) -> Code {
    let mut driver = lock();
    *driver.calls.entry(name).or_default() += 1;
    let outcome = match driver.pose.injected(name) {
        Some(code) => Err(code.into()),
        None => body(&mut driver),
    };
    let code = match outcome {
        Ok(()) => return 0,
        Err(Failure::Code(code)) => code,
        Err(Failure::Fault(fault)) => {
            let text = format!("the driver double caught {fault} (noticed in {name})");
            eprintln!("{text}");
            driver.faults.push((fault.code(), CString::new(text).unwrap_or_default()));
            fault.code()
        }
    };
    if code::is_sticky(code)
        && let Some(context) = current_device().and_then(|d| driver.contexts.get_mut(&d))
    {
        context.lost.get_or_insert(code);
    }
    code
}

fn current_device() -> Option<usize> {
    CONTEXT_STACK.with_borrow(|stack| stack.last().map(|handle| handle - FIRST_CONTEXT))
}

impl Driver {
    pub fn new_handle(&mut self) -> Handle {
        self.handles += 1;
        FIRST_HANDLE + self.handles
    }

    pub fn require_init(&self) -> Outcome {
        if self.initialised { Ok(()) } else { Err(code::NOT_INITIALIZED.into()) }
    }

    pub fn device(&self, ordinal: i32) -> Outcome<usize> {
        self.require_init()?;
        let device = usize::try_from(ordinal).ok().filter(|&d| d < self.pose.gpus.len());
        Ok(device.ok_or(code::INVALID_DEVICE)?)
    }

    /// The device of this thread's context, which must be usable.
    pub fn current(&self) -> Outcome<usize> {
        self.require_init()?;
        match current_device().and_then(|device| Some((device, self.contexts.get(&device)?))) {
            Some((_, Context { lost: Some(code), .. })) => Err((*code).into()),
            Some((device, Context { retained: 1.., .. })) => Ok(device),
            _ => Err(Fault::new(Kind::MissingContext, "this thread has no live context").into()),
        }
    }

    /// Checks that a stream belongs to this thread's context. The null handle is the default one.
    pub fn stream(&mut self, handle: Handle) -> Outcome<Handle> {
        let device = self.current()?;
        if handle == 0 {
            self.streams.entry(FIRST_CONTEXT + device).or_insert_with(|| Stream::new(device, true));
            return Ok(FIRST_CONTEXT + device);
        }
        match self.streams.get(&handle) {
            Some(stream) if stream.device == device => Ok(handle),
            Some(_) => Err(Fault::new(Kind::MissingContext, "a stream of another context").into()),
            None => Err(code::INVALID_HANDLE.into()),
        }
    }

    pub fn enqueue(&mut self, handle: Handle, work: Work) -> Outcome {
        let own = self.stream(handle)?;
        let device = self.current()?;
        if self.pose.idle.as_ref().is_some_and(|file| file.exists()) {
            return Ok(());
        }
        // The default stream and the blocking ones wait for each other.
        if handle == 0 {
            self.finish_where(|other, s| other != own && s.device == device && s.blocking)?;
        } else if self.streams[&own].blocking {
            self.finish_where(|other, _| other == FIRST_CONTEXT + device)?;
        }
        let stream = self.streams.get_mut(&own).ok_or(code::INVALID_HANDLE)?;
        stream.queue.push_back(work);
        let end = stream.end().saturating_sub(LONGEST_QUEUE as u64);
        self.run_until(own, end)
    }

    pub fn run_until(&mut self, handle: Handle, end: u64) -> Outcome {
        let Some(stream) = self.streams.get_mut(&handle) else { return Ok(()) };
        while stream.finished < end
            && let Some(work) = stream.queue.pop_front()
        {
            stream.finished += 1;
            if let Err(fault) = work.run(stream.device, &mut self.memory) {
                stream.queue.clear();
                return Err(fault.into());
            }
        }
        Ok(())
    }

    pub fn finish_where(&mut self, chosen: impl Fn(Handle, &Stream) -> bool) -> Outcome {
        let streams = self.streams.iter().filter(|&(&handle, stream)| chosen(handle, stream));
        let handles: Vec<_> = streams.map(|(&handle, _)| handle).collect();
        handles.into_iter().try_for_each(|handle| self.run_until(handle, u64::MAX))
    }

    pub fn free_memory(&self, device: usize) -> usize {
        self.pose.memory.saturating_sub(self.pose.others + self.memory.used(device))
    }

    /// As Java's `Properties` reads them.
    pub fn write_counts(&self) {
        let Some(file) = &self.pose.counts else { return };
        let own = [
            ("traffic", self.memory.traffic),
            ("peakBytes", self.memory.peak as u64),
            ("mostCompiling", self.compiling[1] as u64),
        ];
        let all = self.calls.iter().map(|(name, count)| (*name, *count)).chain(own);
        let text: String = all.map(|(name, count)| format!("{name}={count}\n")).collect();
        std::fs::write(file, text).expect("the file of counts can be written");
    }

    pub fn queued(&self) -> impl Iterator<Item = &Work> {
        self.streams.values().flat_map(|stream| &stream.queue)
    }
}
