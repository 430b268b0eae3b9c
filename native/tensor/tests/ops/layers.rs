use tenon_tensor::DType::*;
use tenon_tensor::Shape;
use tenon_tensor::ops::attention::{Causal, attention};
use tenon_tensor::ops::vision::{self, ResizeMode};
use tenon_tensor::ops::{nn, windows};

use crate::{check, counting, of, refused};

#[test]
fn a_masked_key_has_no_effect_whatever_it_holds() {
    let column = |values: [f32; 2]| of(&values, &[2, 1]);
    let (queries, keys, values) = (column([1.0; 2]), column([1.0, f32::NAN]), column([5.0, 7.0]));
    let result = attention(&queries, &keys, &values, None, Causal::UpperLeft, None);
    check(result.map(|it| it.narrow(0, 0, 1)), "float32[1, 1]", &[5.0]);
}

#[test]
fn layers_keep_a_half_type_and_check_their_parameters() {
    let x = counting(F16, &[1, 2]);
    check(nn::layer_norm(&x, None, None, 0.0), "float16[1, 2]", &[-1.0, 1.0]);
    refused(nn::rms_norm(&x, Some(&counting(F16, &[3])), 0.0), "the weight must have shape [2]");
    refused(nn::embedding(&of(&[-1i64], &[1]), &x), "index -1 is out of range");
}

#[test]
fn a_window_needs_no_batch_axis() {
    let (x, ones) = (counting(F32, &[1, 4]), of(&[1.0f32; 2], &[1, 1, 2]));
    check(windows::conv1d(&x, &ones, None, &[1], &[0], &[1], 1), "float32[1, 3]", &[1.0, 3.0, 5.0]);
    let linear = vision::resize(&x, Shape::from_slice(&[2]), ResizeMode::Linear, false, false);
    check(linear, "float32[1, 2]", &[0.5, 2.5]);
}

#[test]
fn long_windows_that_overlap_give_what_each_would_alone() {
    let values: Vec<_> = (0..100).map(|i| f64::from(i * 37 % 23)).collect();
    let x = of(&values, &[1, 100]);
    for (size, stride, padding) in [(15, 1, 0), (16, 1, 0), (17, 1, 8), (33, 2, 5), (120, 1, 40)] {
        let count = (100 + 2 * padding - size) / stride + 1;
        let window = |i: i64| {
            let start = i * stride - padding;
            &values[start.max(0) as usize..(start + size).min(100) as usize]
        };
        let means = (0..count).map(window).map(|it| it.iter().sum::<f64>() / it.len() as f64);
        let peaks = (0..count).map(window).map(|it| it.iter().copied().fold(0.0, f64::max));
        let (shape, size, stride) = (format!("float64[1, {count}]"), [size], [stride]);
        let found = windows::avg_pool1d(&x, &size, &stride, &[padding], false, false);
        check(found, &shape, &Vec::from_iter(means));
        check(
            windows::max_pool1d(&x, &size, &stride, &[padding], false),
            &shape,
            &Vec::from_iter(peaks),
        );
    }
}
