//! Notes each kernel that a function launches on its inputs, so that they can run again without it.
//!
//! A capture marks storage: that of its inputs, and whatever a kernel writes from marked storage.
//! Views need no notes, since each kernel's layouts are kept. So a capture is found through the
//! operands, as a tape is, and it sees a gradient's kernels like any others.

use std::cell::Cell;
use std::collections::HashMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicUsize};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use smallvec::SmallVec;
use tenon_backend::kernel::Random;
use tenon_backend::{Array, Backend, DType, Kernel, Layout, Output, Result, Storage, ensure};

use super::Tensor;

/// Random numbers from a stream with this bit are drawn anew on each run. The capture's number
/// follows it, and then that of the draw.
const PLACEHOLDER: u64 = 1 << 63;
const MOST_NODES: usize = 1 << 20;

static COUNT: AtomicUsize = AtomicUsize::new(0);
static ACTIVE: Mutex<Vec<Arc<Capture>>> = Mutex::new(Vec::new());

thread_local! {
    /// Whether this thread is within a step that has been noted whole. That is within one call from
    /// Java, so a virtual thread can't move meanwhile.
    static IS_PAUSED: Cell<bool> = const { Cell::new(false) };
}

pub(crate) struct Buffer {
    pub device: &'static dyn Backend,
    pub bytes: usize,
    /// A tensor on this storage, unless it depends on the inputs.
    pub constant: Option<Tensor>,
}

#[derive(Clone, PartialEq)]
pub(crate) struct Operand {
    pub buffer: usize,
    pub layout: Layout,
    pub dtype: DType,
}

pub(crate) type Test = Arc<dyn Fn(&Tensor) -> Result<bool> + Send + Sync>;

#[derive(Clone)]
pub(crate) enum Action {
    Launch(Kernel),
    /// As that, but the output starts as another buffer was. That has unspecified elements, if no
    /// node has written it.
    Update(Kernel, usize),
    /// A random kernel, with the number of its draw in place of its stream.
    Draw(Random),
    /// To the device of the output.
    Move,
    /// An op has looked at values. What follows holds only for values that pass this.
    Guard(Test),
}

/// It writes no buffer that another node does.
#[derive(Clone)]
pub(crate) struct Node {
    pub action: Action,
    pub inputs: SmallVec<[Operand; 2]>,
    pub outputs: SmallVec<[Operand; 1]>,
}

/// The first buffers are those of the inputs.
#[derive(Default)]
pub(crate) struct Graph {
    pub buffers: Vec<Buffer>,
    pub nodes: Vec<Node>,
    /// Whether the function did what no node can do again.
    pub is_partial: bool,
    /// By the address of their storage.
    constants: HashMap<usize, usize>,
}

pub(crate) struct Capture {
    id: u32,
    graph: Mutex<Graph>,
}

/// No code under these locks leaves its data half changed, or reserves memory.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[inline]
pub(super) fn is_active() -> bool {
    COUNT.load(Relaxed) > 0 && !IS_PAUSED.get()
}

/// Runs `body` unseen by any capture.
pub(super) fn paused<T>(body: impl FnOnce() -> T) -> T {
    struct Restore(bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            IS_PAUSED.set(self.0);
        }
    }
    let _restore = Restore(IS_PAUSED.replace(true));
    body()
}

/// The number of a capture, which may have ended, and of a buffer in it.
fn mark_of(storage: &dyn Storage) -> (u32, usize) {
    let mark = storage.mark().map_or(0, |mark| mark.load(Relaxed));
    ((mark >> 32) as u32, mark as u32 as usize)
}

fn with_id(id: u32) -> Option<Arc<Capture>> {
    (id != 0).then(|| lock(&ACTIVE).iter().find(|capture| capture.id == id).cloned())?
}

/// The capture that any of these belongs to.
fn among<'a>(storages: impl Iterator<Item = &'a dyn Storage>) -> Result<Option<Arc<Capture>>> {
    let mut captures = storages.filter_map(|storage| with_id(mark_of(storage).0));
    let Some(first) = captures.next() else { return Ok(None) };
    ensure!(
        captures.all(|other| other.id == first.id),
        "the tensors belong to two fused functions, both of which are being traced"
    );
    Ok(Some(first))
}

impl Capture {
    /// Also gives the inputs as the function must get them: compact copies, which it alone has.
    pub fn start(inputs: &[Tensor]) -> Result<(Arc<Self>, Vec<Tensor>)> {
        static IDS: AtomicU32 = AtomicU32::new(0);
        let id = IDS.fetch_add(1, Relaxed) % (u32::MAX >> 1) + 1;
        let capture = Arc::new(Self { id, graph: Mutex::default() });
        let copies = inputs.iter().map(|x| x.detached().copy()).collect::<Result<Vec<_>>>()?;
        for x in &copies {
            capture.add(&mut lock(&capture.graph), x.0.array.storage());
        }
        lock(&ACTIVE).push(capture.clone());
        COUNT.fetch_add(1, Relaxed);
        Ok((capture, copies))
    }

    /// The stream for the first random tensor that the function draws. The next ones follow it.
    pub fn first_stream(&self) -> u64 {
        PLACEHOLDER | u64::from(self.id) << 32
    }

    /// From here on, the function's tensors are plain values.
    pub fn stop(&self, results: &[Tensor]) -> (Graph, Vec<Operand>) {
        let mut active = lock(&ACTIVE);
        if let Some(place) = active.iter().position(|other| other.id == self.id) {
            active.swap_remove(place);
            COUNT.fetch_sub(1, Relaxed);
        }
        drop(active);
        let mut graph = std::mem::take(&mut *lock(&self.graph));
        let results = results.iter().map(|y| self.operand(&mut graph, y)).collect();
        (graph, results)
    }

    fn add(&self, graph: &mut Graph, storage: &dyn Storage) -> usize {
        let (device, bytes) = (storage.backend(), storage.size());
        graph.buffers.push(Buffer { device, bytes, constant: None });
        self.mark(storage, graph.buffers.len() - 1);
        graph.buffers.len() - 1
    }

    fn mark(&self, storage: &dyn Storage, buffer: usize) {
        let mark = storage.mark().expect("the storage of a device can be marked");
        mark.store(u64::from(self.id) << 32 | buffer as u64, Relaxed);
    }

    fn operand(&self, graph: &mut Graph, x: &Tensor) -> Operand {
        let storage = x.0.array.storage();
        let buffer = match mark_of(storage) {
            (id, buffer) if id == self.id => buffer,
            _ => *graph.constants.entry(std::ptr::from_ref(storage).addr()).or_insert_with(|| {
                let constant = Some(x.detached().clone());
                graph.buffers.push(Buffer { device: x.backend(), bytes: storage.size(), constant });
                graph.buffers.len() - 1
            }),
        };
        Operand { buffer, layout: x.layout().clone(), dtype: x.dtype() }
    }

    fn note(&self, action: Action, inputs: &[&Tensor], outputs: &[Output]) -> Result<()> {
        let graph = &mut *lock(&self.graph);
        ensure!(graph.nodes.len() < MOST_NODES, "a fused function has at most {MOST_NODES} steps");
        let inputs = inputs.iter().map(|x| self.operand(graph, x)).collect();
        let output = |out: &Output| Operand {
            buffer: self.add(graph, out.storage),
            layout: out.layout.clone(),
            dtype: out.dtype,
        };
        let outputs = outputs.iter().map(output).collect();
        graph.nodes.push(Node { action, inputs, outputs });
        Ok(())
    }
}

fn storages<'a>(tensors: &[&'a Tensor]) -> impl Iterator<Item = &'a dyn Storage> {
    tensors.iter().map(|x| x.0.array.storage())
}

#[cold]
pub(super) fn note_launch(kernel: &Kernel, inputs: &[&Tensor], outputs: &[Output]) -> Result<()> {
    if let Kernel::Random(mut random) = *kernel
        && random.stream & PLACEHOLDER != 0
        && let Some(capture) = with_id(((random.stream & !PLACEHOLDER) >> 32) as u32)
    {
        random.stream &= u64::from(u32::MAX);
        return capture.note(Action::Draw(random), &[], outputs);
    }
    let target = &*outputs[0].storage;
    let Some(capture) = among(storages(inputs).chain([target]))? else { return Ok(()) };
    let action = match mark_of(target) {
        (id, base) if id == capture.id => Action::Update(kernel.clone(), base),
        _ => Action::Launch(kernel.clone()),
    };
    capture.note(action, inputs, outputs)
}

impl Tensor {
    /// Whether this stands for other values on each run of a fused function that is being traced.
    #[inline]
    pub fn is_captured(&self) -> bool {
        is_active() && self.capture().is_some()
    }

    fn capture(&self) -> Option<Arc<Capture>> {
        with_id(mark_of(self.0.array.storage()).0)
    }

    /// Gives what `read` does. A later run is valid only if it would give the same.
    pub(crate) fn observe<T: PartialEq + Clone + Send + Sync + 'static>(
        &self,
        read: impl Fn(&Self) -> Result<T> + Send + Sync + 'static,
    ) -> Result<T> {
        let Some(capture) = is_active().then(|| self.capture()).flatten() else {
            return read(self);
        };
        let seen = paused(|| read(self))?;
        let wanted = seen.clone();
        capture.note(Action::Guard(Arc::new(move |x| Ok(read(x)? == wanted))), &[self], &[])?;
        Ok(seen)
    }

    /// Comes before `values` are written into part of this unshared tensor. If they are captured
    /// and it isn't, each run must start from its elements, unless those are still unspecified.
    #[cold]
    pub(super) fn prepare_update(&mut self, values: &[&Self], is_blank: bool) -> Result<()> {
        let Some(capture) = among(storages(values))?.filter(|_| !self.is_captured()) else {
            return Ok(());
        };
        if is_blank {
            capture.add(&mut lock(&capture.graph), self.0.array.storage());
        } else {
            let constant = capture.operand(&mut lock(&capture.graph), self).buffer;
            *self = self.copy()?;
            capture.mark(self.0.array.storage(), constant);
        }
        Ok(())
    }

    /// Notes that `moved` is a new, compact copy of this tensor.
    #[cold]
    pub(super) fn note_move(&self, moved: &mut Self) -> Result<()> {
        let output = moved.output()?;
        self.capture().map_or(Ok(()), |capture| capture.note(Action::Move, &[self], &[output]))
    }

    /// Notes that these went into something that can't be run again.
    #[cold]
    pub(super) fn note_opaque(inputs: &[&Self]) -> Result<()> {
        if let Some(capture) = among(storages(inputs))? {
            lock(&capture.graph).is_partial = true;
        }
        Ok(())
    }

    /// The same storage under any layout and dtype that fit it.
    pub(crate) fn reinterpret(&self, layout: Layout, dtype: DType) -> Self {
        Self(Arc::new(Array::reinterpret(&self.0.array, layout, dtype).into()))
    }

    pub(crate) fn storage_bytes(&self) -> usize {
        self.0.array.storage().size()
    }

    /// Runs a captured kernel again, into a window of this tensor or of a copy of it.
    pub(crate) fn rewrite(
        mut self,
        kernel: &Kernel,
        inputs: &[&Self],
        to: &Operand,
    ) -> Result<Self> {
        if self.is_shared() {
            self = self.copy()?;
        }
        let output = Output { layout: &to.layout, dtype: to.dtype, ..self.output()? };
        super::launch(kernel, inputs, &mut [output])?;
        Ok(self)
    }

    /// Runs a captured kernel again, into new tensors.
    #[inline]
    pub(crate) fn relaunch(
        kernel: &Kernel,
        device: &'static dyn Backend,
        inputs: &[&Self],
        outputs: &[Operand],
    ) -> Result<SmallVec<[Self; 1]>> {
        if let ([out], [_, ..]) = (outputs, inputs) {
            return Ok([Self::compute(kernel, inputs, out.dtype, out.layout.shape())?].into());
        }
        let results = outputs.iter().map(|out| (out.dtype, out.layout.shape()));
        let launch = |outputs: &mut [Output]| super::launch(kernel, inputs, outputs);
        Self::with_outputs(device, results, launch).map(SmallVec::from_vec)
    }
}
