//! Folds over a slice in independent lanes, which the compiler turns into vector code. The order is
//! fixed, so the result is the same at every SIMD level.

/// `combine`s `map` of each element, starting each lane from `identity`.
#[inline(always)]
pub fn fold<T: Copy, A: Copy>(
    values: &[T],
    identity: A,
    map: impl Fn(T) -> A,
    combine: impl Fn(A, A) -> A,
) -> A {
    let (long, rest) = values.as_chunks::<32>();
    let (short, rest) = rest.as_chunks::<8>();
    let mut narrow = [identity; 8];
    if !long.is_empty() {
        let mut wide = [identity; 32];
        for chunk in long {
            for lane in 0..32 {
                wide[lane] = combine(wide[lane], map(chunk[lane]));
            }
        }
        // Without this, the compiler shapes the loop above after the sums below, in short vectors.
        let wide = std::hint::black_box(wide);
        for lane in 0..8 {
            let (low, high) =
                (combine(wide[lane], wide[lane + 8]), combine(wide[lane + 16], wide[lane + 24]));
            narrow[lane] = combine(low, high);
        }
    }
    for chunk in short {
        for lane in 0..8 {
            narrow[lane] = combine(narrow[lane], map(chunk[lane]));
        }
    }
    let [a, b, c, d, e, f, g, h] = std::hint::black_box(narrow);
    let mut total =
        combine(combine(combine(a, e), combine(c, g)), combine(combine(b, f), combine(d, h)));
    for &value in rest {
        total = combine(total, map(value));
    }
    total
}

/// The greater of two, or NaN if either is.
#[inline(always)]
#[allow(clippy::eq_op)] // Only NaN differs from itself.
pub fn greater<T: PartialOrd>(a: T, b: T) -> T {
    if (a > b) | (a != a) { a } else { b }
}

/// The lesser of two, or NaN if either is.
#[inline(always)]
#[allow(clippy::eq_op)] // Only NaN differs from itself.
pub fn lesser<T: PartialOrd>(a: T, b: T) -> T {
    if (a < b) | (a != a) { a } else { b }
}
