//! Attention and its gradients, in `float32`. A cache of a half type is read as it is.

use tenon_backend::kernel::{Attention, BinaryOp, ReduceOp};
use tenon_backend::{Array, DType, Kernel, Result};

use crate::argument::{Argument, BLOCK, MAX_AXES, PACK, WARP, Words};
use crate::launch::{Queue, Threads};
use crate::modules::Module;
use crate::proof::small_integer;
use crate::view::{View, Walk};

// The kernels have these too, in attention_tiles.cuh and attention_cache.cu.
const TILE: usize = 64;
const FEW: usize = BLOCK / WARP;
const LONGEST: usize = 256;
const ROUND: usize = 128;

/// A head's keys are cut into as many chunks as give about this many blocks, up to that many.
const PLENTY: usize = 512;
const MOST_CHUNKS: usize = 64;
/// With fewer blocks than this, one tile of queries for each head leaves a GPU idle.
const SCANT: usize = 128;

/// The kernels' `Heads`.
struct Heads<'a> {
    options: Attention,
    /// The queries, the keys and the values.
    inputs: &'a [View],
    mask: Option<&'a View>,
    walk: Walk<4>,
    queries: usize,
    keys: usize,
    size: usize,
    width: usize,
}

/// The kernels' `Rows`.
fn rows(x: &View) -> [u64; 4] {
    let [address, dtype, step] = x.operand(x.strides[x.rank() - 1]);
    [address, dtype, step, x.strides[x.rank() - 2] as u64]
}

impl<'a> Heads<'a> {
    fn new(options: Attention, inputs: &'a [View], mask: Option<&'a View>) -> Self {
        let axes = inputs[0].rank() - 2;
        let all = [&inputs[0], &inputs[1], &inputs[2], mask.unwrap_or(&inputs[0])];
        let starts = all.map(|x| x.with_axes(&x.shape[..axes], &x.strides[..axes]));
        let [[queries, size], [keys, width]] =
            [0, 2].map(|i| [0, 1].map(|a| inputs[i].shape[axes + a]));
        Self {
            options,
            inputs,
            mask,
            walk: Walk::over(starts.each_ref()),
            queries,
            keys,
            size,
            width,
        }
    }

    fn is_over_cache(&self) -> bool {
        let is_packed = |x: &View| {
            let (last, others) = x.strides.split_last().expect("it is a matrix");
            *last == 1
                && x.address().is_multiple_of((PACK * x.dtype.size()) as u64)
                && others
                    .iter()
                    .zip(&x.shape)
                    .all(|(stride, &size)| size == 1 || stride % PACK as isize == 0)
        };
        let fits = |length: usize| length <= LONGEST && length.is_multiple_of(PACK);
        let is_scant = self.queries <= TILE && self.walk.len() < SCANT && self.keys > 2 * ROUND;
        (self.queries <= FEW || is_scant)
            && fits(self.size)
            && fits(self.width)
            && self.inputs[1..3].iter().all(is_packed)
    }

    /// A block for each tile of rows and each `span` of columns, of each head.
    fn blocks(&self, rows: usize, columns: usize, span: usize) -> Threads {
        Threads::Blocks(self.walk.len() * rows.div_ceil(TILE) * columns.div_ceil(span))
    }
}

impl Argument for Heads<'_> {
    fn put(&self, words: &mut Words) {
        self.walk.put(words);
        [self.queries, self.keys, self.size, self.width].put(words);
        self.options.scale.put(words);
        self.options.diagonal.unwrap_or(self.keys as i64).put(words);
        self.inputs[..3].iter().for_each(|x| rows(x).put(words));
        self.mask.map_or([0; 4], rows).put(words);
    }
}

fn cache_kernel(stored: DType) -> &'static str {
    if stored.is_half() { "attention_cache_half" } else { "attention_cache" }
}

/// Whether the kernels take these queries, keys and values.
pub fn suits(inputs: &[&Array]) -> bool {
    let last = |x: &Array| x.shape()[x.rank() - 1];
    let spans = last(inputs[0]).max(last(inputs[2])).div_ceil(TILE).max(MOST_CHUNKS);
    let heads = inputs[0].shape()[..inputs[0].rank() - 2].iter().product::<usize>();
    let tiles = inputs[..2].iter().map(|x| x.shape()[x.rank() - 2].div_ceil(TILE)).sum::<usize>();
    let blocks = heads.saturating_mul(tiles).saturating_mul(spans);
    inputs[0].dtype() == DType::F32 && inputs[0].rank() <= MAX_AXES && blocks <= i32::MAX as usize
}

/// Makes single queries that share their keys the queries of one head, which reads those once.
fn with_shared_heads_joined(options: Attention, inputs: &[View]) -> Vec<View> {
    let mut views = inputs.to_vec();
    let (query, rows) = (&inputs[0], inputs[0].rank() - 2);
    let axis = (0..rows).rfind(|&axis| query.shape[axis] > 1);
    let is_shared = |axis: &usize| inputs[1..3].iter().all(|x| x.strides[*axis] == 0);
    if let (Some(axis), 1, None) = (axis.filter(is_shared), query.shape[rows], options.diagonal) {
        for (number, view) in views.iter_mut().enumerate() {
            if number == 0 || number == 3 {
                (view.shape[rows], view.strides[rows]) = (view.shape[axis], view.strides[axis]);
            }
            view.shape[axis] = 1;
        }
    }
    views
}

impl Queue {
    pub fn attention(&self, options: Attention, inputs: &[View], outputs: &[View]) -> Result<()> {
        let mut inputs = with_shared_heads_joined(options, inputs);
        let heads = Heads::new(options, &inputs, inputs.get(3));
        if heads.is_over_cache() && self.can_attend_to_cache(inputs[1].dtype) {
            return self.attend_to_cache(&heads, outputs);
        }
        for x in &mut inputs[1..3] {
            *x = self.widened(x, DType::F32)?;
        }
        self.attend_by_tiles(&Heads::new(options, &inputs, inputs.get(3)), outputs)
    }

    fn attend_by_tiles(&self, heads: &Heads, outputs: &[View]) -> Result<()> {
        let (name, span) = if heads.width <= TILE { ("64", TILE) } else { ("128", 2 * TILE) };
        let blocks = heads.blocks(heads.queries, heads.width, span);
        self.launch(
            Module::Attention,
            ["attention", name],
            blocks,
            &[heads, &outputs[0], &outputs[1]],
        )
    }

    fn attend_to_cache(&self, heads: &Heads, outputs: &[View]) -> Result<()> {
        let (count, packs) = (heads.walk.len() * heads.queries.div_ceil(FEW), heads.width / PACK);
        let length =
            heads.keys.div_ceil((PLENTY / count).clamp(1, MOST_CHUNKS)).next_multiple_of(ROUND);
        let chunks = heads.keys.div_ceil(length);
        let launch = |out: &View, summaries: &View| {
            let arguments: [&dyn Argument; _] =
                [heads, &chunks, &length, &packs.next_power_of_two(), out, summaries];
            self.launch(
                Module::AttentionCache,
                [cache_kernel(heads.inputs[1].dtype), ""],
                Threads::Blocks(count * chunks),
                &arguments,
            )
        };
        if chunks == 1 {
            return launch(&outputs[0], &outputs[1]);
        }
        let part = |of: &View| self.scratch(DType::F32, &[chunks, of.len()]);
        let (parts, summaries, tasks) =
            (part(&outputs[0])?, part(&outputs[1])?, outputs[0].len() / PACK);
        launch(&parts, &summaries)?;
        let arguments: [&dyn Argument; _] =
            [&[tasks, chunks, heads.queries, packs], &parts, &summaries, &outputs[0], &outputs[1]];
        self.launch(
            Module::AttentionCache,
            ["attention_merge", ""],
            Threads::Each(tasks),
            &arguments,
        )
    }

    pub fn attention_backward(
        &self,
        options: Attention,
        inputs: &[View],
        outputs: &[View],
    ) -> Result<()> {
        let heads = Heads::new(options, inputs, inputs.get(6));
        let (result, summaries, g) =
            (&inputs[3], self.compact(&inputs[4])?, self.compact(&inputs[5])?);
        let products = self.scratch(DType::F32, &g.shape)?;
        let levels = self.scratch(DType::F32, &g.shape[..g.rank() - 1])?;
        self.binary(BinaryOp::Multiply, result, &g, &products)?;
        self.reduce(ReduceOp::Sum, &products, 1, &levels)?;
        let launch = |side: &str, blocks: Threads, results: &dyn Argument| {
            let arguments: [&dyn Argument; _] = [&heads, &summaries, &levels, &rows(&g), results];
            self.launch(Module::AttentionBackward, ["attention_of", side], blocks, &arguments)
        };
        launch("queries", heads.blocks(heads.queries, heads.size, TILE), &outputs[0])?;
        let blocks = heads.blocks(heads.keys, heads.size.max(heads.width), TILE);
        launch("keys", blocks, &[outputs[1].address(), outputs[2].address()])
    }

    /// Queries, keys and values of one head, whose last query sees the last key.
    fn attention_case(
        &self,
        queries: usize,
        keys: usize,
        width: usize,
    ) -> Result<(Attention, [Array; 3])> {
        let matrix = |rows, columns, from| {
            self.sample((DType::F32, &[rows, columns]), |i| small_integer(from + i) / 4.0)
        };
        let options = Attention { scale: 0.5, diagonal: Some((keys - queries) as i64) };
        Ok((options, [matrix(queries, 20, 0)?, matrix(keys, 20, 5)?, matrix(keys, width, 11)?]))
    }

    fn check_attention(
        &self,
        [queries, keys, width]: [usize; 3],
        stored: DType,
        run: fn(&Self, &Heads, &[View]) -> Result<()>,
    ) -> Result<()> {
        let (options, inputs) = self.attention_case(queries, keys, width)?;
        let forms = [(DType::F32, &[queries, width][..]), (DType::F32, &[queries, 2])];
        self.check(
            &Kernel::Attention(options),
            &inputs.each_ref(),
            &forms,
            1e-4,
            |inputs, outputs| {
                let mut inputs = inputs.to_vec();
                for x in inputs[1..].iter_mut().filter(|x| x.dtype != stored) {
                    let narrow = self.scratch(stored, &x.shape)?;
                    self.cast(x, &narrow)?;
                    *x = narrow;
                }
                run(self, &Heads::new(options, &inputs, None), outputs)
            },
        )
    }

    pub fn can_attend(&self, width: usize) -> bool {
        let (name, width) =
            if width <= TILE { ("attention_64", 24) } else { ("attention_128", 72) };
        self.is_proved(name, || {
            self.check_attention([40, 70, width], DType::F32, Self::attend_by_tiles)
        })
    }

    fn can_attend_to_cache(&self, stored: DType) -> bool {
        self.is_proved(cache_kernel(stored), || {
            self.check_attention([3, ROUND + 9, 24], stored, Self::attend_to_cache)
        })
    }

    pub fn can_attend_backward(&self) -> bool {
        self.is_proved("attention_backward", || {
            let (options, [q, k, v]) = self.attention_case(40, 70, 24)?;
            let forms = [(DType::F32, &[40, 24][..]), (DType::F32, &[40, 2])];
            let saved = self.on_host(&Kernel::Attention(options), &[&q, &k, &v], &forms)?;
            let inputs = [&q, &k, &v, &saved[0], &saved[1], &self.sample(forms[0], small_integer)?];
            let forms = [&q, &k, &v].map(|x| (DType::F32, x.shape()));
            self.check(
                &Kernel::AttentionBackward(options),
                &inputs,
                &forms,
                1e-3,
                |inputs, outputs| self.attention_backward(options, inputs, outputs),
            )
        })
    }
}
