//! Each operand has an allocation of exactly its size, so that a sanitizer sees a stray access.

use tenon_backend::{Element, bf16, f16};

use super::*;

const WAYS: [(Method, bool); 5] = [
    (Method::Packed, false),
    (Method::Packed, true),
    (Method::InPlace, false),
    (Method::Streamed, false),
    (Method::Dots, true),
];

fn levels<T: Number>() -> impl Iterator<Item = (Level, Kernels<T>)> {
    let levels = Level::ALL.into_iter().filter(|&level| level <= Level::current());
    levels.map(|level| (level, Kernels::up_to(level)))
}

/// `a` has `m` rows of `k`, and `b` has `k` rows of `n`, or the transpose if it is `by_columns`.
fn product<T: Number, A: Element, B: Element>(
    kernels: Kernels<T>,
    size @ [m, k, n]: [usize; 3],
    (method, by_columns): (Method, bool),
    (a, b): (&[A], &[B]),
    bias: Bias<T>,
) -> Vec<T> {
    let strides = if by_columns { [1, k as isize] } else { [n as isize, 1] };
    let a = Matrix { elements: a.into(), start: 0, strides: [k as isize, 1] };
    let b = Right::Stored(Matrix { elements: b.into(), start: 0, strides });
    let mut out = vec![T::from_i64(99); m * n];
    let batch = |_, run: &mut dyn FnMut(Product<T>)| run(Product { a, b, bias });
    multiply_with(kernels, size, method, &batch, &mut out).unwrap();
    out
}

/// Whole numbers, whose sums are exact in any order. Bytes take every value.
fn numbers<T: Element>(len: usize, seed: usize) -> Vec<T> {
    let span = if size_of::<T>() == 1 { 256 } else { 11 };
    let number = |i: usize| (((i + seed) as u64 * 2_654_435_761) >> 9) % span;
    (0..len).map(|i| T::from_i64(number(i) as i64 - 5)).collect()
}

fn check<T: Number, A: Element, B: Element>(size @ [m, k, n]: [usize; 3], ways: &[(Method, bool)]) {
    let (a, b) = (numbers::<A>(m * k, 1), numbers::<B>(k * n, 77));
    let transposed: Vec<_> = (0..n * k).map(|i| b[i % k * n + i / k]).collect();
    let term = |i: usize, p: usize| a[i / n * k + p].cast::<T>().times(b[p * n + i % n].cast());
    let sums: Vec<_> =
        (0..m * n).map(|i| (0..k).map(|p| term(i, p)).fold(T::default(), T::plus)).collect();
    let biases = [numbers::<T>(m, 3), numbers(n, 4)];
    for bias in [Bias::None, Bias::Rows(&biases[0]), Bias::Columns(&biases[1])] {
        let wanted = |i: usize| match bias {
            Bias::None => sums[i],
            Bias::Rows(bias) => sums[i].plus(bias[i / n]),
            Bias::Columns(bias) => sums[i].plus(bias[i % n]),
        };
        for (level, kernels) in levels() {
            for &way in ways {
                if way.0 == Method::Masked && kernels.masked(n).is_none() {
                    continue;
                }
                let b = if way.1 { &transposed } else { &b };
                let out = product(kernels, size, way, (&a, b), bias);
                let wrong = (0..m * n).find(|&i| out[i] != wanted(i));
                assert_eq!(
                    wrong,
                    None,
                    "{} @ {}, {size:?}, {way:?}, {level:?}",
                    A::DTYPE,
                    B::DTYPE
                );
            }
        }
    }
}

fn check_each_dtype(size: [usize; 3], ways: &[(Method, bool)]) {
    macro_rules! each_pair {
        ($T:ty: $($A:ty),*; $all:tt) => { $(each_pair!(@row $T, $A, $all);)* };
        (@row $T:ty, $A:ty, [$($B:ty),*]) => { $(check::<$T, $A, $B>(size, ways);)* };
    }
    threads::set_count(4);
    each_pair!(f32: f32, f16, bf16; [f32, f16, bf16]);
    each_pair!(i32: i32, i8, u8; [i32, i8, u8]);
    check::<f64, f64, f64>(size, ways);
    check::<i64, i64, i64>(size, ways);
}

#[test]
fn each_method_agrees_with_plain_loops_at_the_edges_of_tiles() {
    for size in [[1, 1, 1], [5, 9, 7], [6, 3, 64], [7, 33, 65], [13, 520, 31], [25, 70, 150]] {
        check_each_dtype(size, &WAYS);
    }
    (2..5).for_each(|m| check_each_dtype([m, 17, 67], &WAYS));
}

#[test]
fn dots_agree_with_plain_loops_at_the_edges_of_steps_groups_and_bands() {
    let depths =
        [1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 47, 63, 64, 65].map(|k| [3, k, 5]);
    let sides = [[1, 40, 9], [2, 40, 6], [4, 40, 8], [9, 40, 1], [7, 40, 3], [33, 40, 35]];
    // The last stretch of the last depth is shorter than a step.
    let long = [[5, 4097, 6], [1, 129 * 4096 + 1, 1]];
    for size in depths.into_iter().chain(sides).chain(long) {
        check_each_dtype(size, &[(Method::Dots, true)]);
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn masks_agree_with_plain_loops_at_each_width() {
    threads::set_count(4);
    for n in 1..=32 {
        for size in [[1, 1, n], [7, 3, n], [15, 520, n], [3001, 70, n]] {
            check::<f32, f32, f32>(size, &[(Method::Masked, false)]);
            check::<f64, f64, f64>(size, &[(Method::Masked, false)]);
        }
    }
    assert_eq!(can_mask::<f32>(16), Level::current() >= Level::Avx2);
}

#[test]
fn every_half_value_is_read_exactly() {
    fn check<H: Element>(values: Vec<H>) {
        // Each value meets a one, in every lane by turns, and in the step that overlaps the last.
        let (k, n) = (35, values.len());
        let mut b = vec![H::default(); n * k];
        values.iter().enumerate().for_each(|(j, &value)| b[j * k + j % k] = value);
        let ones = vec![1f32; k];
        for (level, kernels) in levels() {
            let dots = product(kernels, [1, k, n], WAYS[4], (&ones, &b), Bias::None);
            let tiles =
                WAYS.map(|way| product(kernels, [1, 1, n], way, (&[1f32], &values), Bias::None));
            for out in tiles.iter().chain([&dots]) {
                for (value, got) in values.iter().map(|value| value.cast::<f32>()).zip(out) {
                    assert!(
                        value == *got || value.is_nan() && got.is_nan(),
                        "{value} at {level:?}"
                    );
                }
            }
        }
    }
    check((0..=u16::MAX).map(f16::from_bits).collect());
    check((0..=u16::MAX).map(bf16::from_bits).collect());
}

#[test]
fn the_extremes_of_bytes_never_saturate() {
    fn check<A: Element, B: Element>(a: A, b: B) {
        // With 255 on both sides, the sum wraps.
        let size @ [m, k, n] = [3, 40_001, 5];
        let wanted = (a.cast::<i32>() * b.cast::<i32>()).wrapping_mul(k as i32);
        for (level, kernels) in levels::<i32>() {
            for way in WAYS {
                let out =
                    product(kernels, size, way, (&vec![a; m * k], &vec![b; k * n]), Bias::None);
                assert_eq!(out, vec![wanted; m * n], "{way:?} at {level:?}");
            }
        }
    }
    check(i8::MIN, i8::MIN);
    check(i8::MIN, u8::MAX);
    check(u8::MAX, i8::MAX);
    check(u8::MAX, u8::MAX);
}
