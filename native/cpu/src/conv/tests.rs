use super::*;

/// Small whole numbers but for 0, whose transforms, products and sums are all exact.
fn numbers(count: usize, seed: usize) -> Vec<f32> {
    let number = |i: usize| (i + seed).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 61;
    (0..count).map(|i| number(i) as f32 - if number(i) < 4 { 4.0 } else { 3.0 }).collect()
}

struct Layer {
    window: Window,
    /// Batch, channels, filters and groups.
    counts: [usize; 4],
    image: [usize; 2],
    images: Vec<f32>,
    weights: Vec<f32>,
    bias: Vec<f32>,
}

impl Layer {
    fn new(
        window: Window,
        counts @ [batch, channels, filters, groups]: [usize; 4],
        image: [usize; 2],
    ) -> Self {
        let images = numbers(batch * channels * image[0] * image[1], 1);
        let weights = numbers(filters * channels / groups * window.size[0] * window.size[1], 77);
        Self { window, counts, image, images, weights, bias: numbers(filters, 5) }
    }

    fn three_by_three(
        [batch, channels, filters]: [usize; 3],
        image: [usize; 2],
        padding: [usize; 2],
    ) -> Self {
        let window = Window { size: [3, 3], stride: [1, 1], dilation: [1, 1], padding };
        Self::new(window, [batch, channels, filters, 1], image)
    }

    fn operands(&self) -> Convolution<'_, f32> {
        let Self { window, image, counts: [batch, channels, filters, groups], .. } = *self;
        let results = [0, 1].map(|axis| {
            let reach = window.dilation[axis] * (window.size[axis] - 1) + 1;
            (image[axis] + 2 * window.padding[axis] - reach) / window.stride[axis] + 1
        });
        let (images, weights, bias) = (&self.images[..], &self.weights[..], Some(&self.bias[..]));
        Convolution {
            window,
            images,
            weights,
            bias,
            batch,
            groups,
            channels,
            filters,
            image,
            results,
        }
    }

    /// What a method gives, unless it declines.
    fn by(&self, method: fn(&Convolution<f32>, &mut [f32]) -> Result<bool>) -> Option<Vec<f32>> {
        let all = self.operands();
        let mut out = vec![f32::NAN; all.batch * all.filters * all.results[0] * all.results[1]];
        method(&all, &mut out).unwrap().then_some(out)
    }

    fn directly(&self) -> Option<Vec<f32>> {
        self.by(|all, out| direct::convolve(all, out).map(|()| true))
    }
}

#[test]
fn winograds_method_gives_what_the_direct_one_does() {
    crate::threads::set_count(4);
    for (counts, image, padding) in [
        ([1, 32, 32], [6, 6], [1, 1]),
        ([1, 33, 47], [7, 9], [1, 1]),
        ([3, 128, 65], [5, 13], [0, 2]),
        ([2, 129, 130], [15, 17], [1, 0]),
        ([1, 200, 33], [3, 437], [1, 1]),
        ([1, 40, 64], [131, 3], [1, 1]),
        ([9, 64, 96], [1, 1], [2, 5]),
    ] {
        let layer = Layer::three_by_three(counts, image, padding);
        assert!(layer.by(winograd::convolve) == layer.directly(), "{counts:?}, {image:?}");
    }
}

#[test]
fn winograds_method_declines_infinities() {
    let declines = |change: fn(&mut Layer)| {
        let mut layer = Layer::three_by_three([2, 40, 70], [9, 9], [1, 1]);
        change(&mut layer);
        layer.by(winograd::convolve).is_none()
    };
    assert!(declines(|layer| *layer.images.last_mut().unwrap() = f32::INFINITY));
    assert!(declines(|layer| layer.weights[69 * 360 + 4] = f32::NEG_INFINITY));
    // Only a transform overflows.
    assert!(declines(|layer| {
        layer.weights.iter_mut().for_each(|weight| *weight /= 1024.0);
        layer.images[..81].fill(f32::MAX / 2.0);
    }));
    assert!(!declines(|_| ()));
}

#[test]
fn the_depthwise_method_gives_what_the_direct_one_does() {
    crate::threads::set_count(4);
    for (size, stride, dilation, padding, image) in [
        ([3, 3], [1, 1], [1, 1], [1, 1], [7, 7]),
        ([3, 3], [2, 2], [1, 1], [1, 1], [57, 56]),
        ([7, 7], [1, 1], [1, 1], [3, 3], [40, 131]),
        ([5, 2], [3, 1], [2, 4], [0, 6], [23, 9]),
        ([1, 31], [1, 1], [1, 1], [0, 15], [1, 5003]),
        ([2, 2], [1, 1], [50, 50], [25, 25], [2, 3]),
    ] {
        for counts in [[2, 5, 5, 5], [1, 3, 6, 3], [3, 1, 1, 1]] {
            let layer = Layer::new(Window { size, stride, dilation, padding }, counts, image);
            assert!(layer.by(depthwise::convolve) == layer.directly(), "{size:?}, {counts:?}");
        }
    }
}

#[test]
fn the_method_for_small_images_gives_what_the_direct_one_does() {
    crate::threads::set_count(4);
    for (size, stride, counts, image) in [
        ([3, 3], [2, 2], [1, 70, 130, 1], [14, 14]),
        ([1, 1], [1, 1], [5, 385, 64, 1], [7, 7]),
        ([3, 2], [1, 3], [300, 11, 17, 1], [1, 1]),
        ([5, 5], [1, 1], [2, 3, 200, 1], [9, 35]),
    ] {
        let window = Window { size, stride, dilation: [1, 1], padding: size.map(|size| size / 2) };
        let layer = Layer::new(window, counts, image);
        let found = layer.by(|all, out| small_images::convolve(all, out).map(|()| true));
        assert!(found == layer.directly(), "{size:?}, {counts:?}");
    }
}
