//! Prints the rate of `float32` multiply-adds and of memory traffic that THREADS threads reach.
//!
//! The benchmark compiles this file with `rustc` alone, so it uses no crate.

use std::hint::black_box;
use std::time::Instant;

/// Independent sums: enough to hide the latency of an FMA, and few enough to stay in registers.
const CHAINS: usize = 12;
const STEPS: usize = 20_000_000;
const BUFFER_WORDS: usize = 1 << 25;
const TRIES: usize = 5;

/// Runs the chains of `$fma` on registers of `f32`, and gives the number of operations.
macro_rules! chains {
    ($splat:expr, $fma:expr) => {{
        let (factor, term) = (black_box($splat(0.5)), black_box($splat(1.0)));
        let mut sums = black_box([term; CHAINS]);
        for _ in 0..STEPS {
            // Not `map`: it would be compiled without this function's target features.
            for sum in &mut sums {
                *sum = $fma(*sum, factor, term);
            }
        }
        2 * STEPS * size_of_val(&black_box(sums)) / size_of::<f32>()
    }};
}

#[cfg(target_arch = "x86_64")]
fn multiply_adds() -> usize {
    use std::arch::x86_64::*;

    #[target_feature(enable = "avx512f")]
    fn avx512() -> usize {
        chains!(_mm512_set1_ps, _mm512_fmadd_ps)
    }
    #[target_feature(enable = "avx2,fma")]
    fn avx2() -> usize {
        chains!(_mm256_set1_ps, _mm256_fmadd_ps)
    }
    #[target_feature(enable = "sse2")]
    fn sse2() -> usize {
        chains!(_mm_set1_ps, |a, b, c| _mm_add_ps(_mm_mul_ps(a, b), c))
    }

    let widest: unsafe fn() -> usize = if is_x86_feature_detected!("avx512f") {
        avx512
    } else if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
        avx2
    } else {
        sse2
    };
    // SAFETY: the processor has the features of the chosen function; all x86-64 have SSE2.
    unsafe { widest() }
}

/// Two NEON registers a chain, since those processors have up to four FMA units.
#[cfg(not(target_arch = "x86_64"))]
fn multiply_adds() -> usize {
    type Lanes = [f32; 8];
    let fma = |a: Lanes, b: Lanes, c: Lanes| std::array::from_fn(|i| a[i].mul_add(b[i], c[i]));
    chains!(|value: f32| [value; 8], fma)
}

/// The best rate, in billions a second, of the work that the threads report together.
fn best_rate<T: Send>(states: &mut [T], work: fn(&mut T) -> usize) -> f64 {
    let attempt = |_| {
        let start = Instant::now();
        let done: usize = std::thread::scope(|scope| {
            let spawn = |state| scope.spawn(move || work(state));
            let threads: Vec<_> = states.iter_mut().map(spawn).collect();
            threads.into_iter().filter_map(|t| t.join().ok()).sum()
        });
        done as f64 / start.elapsed().as_secs_f64() / 1e9
    };
    (0..TRIES).map(attempt).fold(0.0, f64::max)
}

fn main() {
    let argument = std::env::args().nth(1);
    let threads = argument.and_then(|text| text.parse().ok()).unwrap_or(1);
    let fma = best_rate(&mut vec![(); threads], |()| multiply_adds());

    let mut buffers = vec![vec![1_u64; 2 * BUFFER_WORDS / threads]; threads];
    let read = best_rate(&mut buffers, |buffer| {
        black_box(black_box(&*buffer).iter().fold(0, |all, word| all ^ word));
        size_of_val(buffer.as_slice())
    });
    let copy = best_rate(&mut buffers, |buffer| {
        let half = buffer.len() / 2;
        black_box(&mut *buffer).copy_within(..half, half);
        size_of_val(buffer.as_slice())
    });
    println!("float32 FMA {fma:.0} GFLOP/s, memory read {read:.1} GB/s, copy {copy:.1} GB/s");
}
