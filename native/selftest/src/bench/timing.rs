//! Times work on a device, at sizes that suit its speed.

use std::time::{Duration, Instant};

use tenon_cuda::Device;
use tenon_tensor::ops::random;
use tenon_tensor::{Backend, DType, Result, Shape, Tensor};

/// Sizes stop growing when one run takes this long, which keeps a slow device's benchmark short.
const SLOW: Duration = Duration::from_millis(20);
const BATCH: Duration = Duration::from_millis(50);
const BATCHES: usize = 5;

pub type Work<'a> = &'a dyn Fn() -> Result<Tensor>;

fn timed(device: &Device, runs: u32, work: Work) -> Result<Duration> {
    device.synchronize()?;
    let start = Instant::now();
    (0..runs).try_for_each(|_| work().map(drop))?;
    device.synchronize()?;
    Ok(start.elapsed() / runs)
}

/// One run, after another that has loaded the kernels and filled the pool.
fn warm(device: &Device, work: Work) -> Result<Duration> {
    timed(device, 1, work)?;
    timed(device, 1, work)
}

/// Of one run: the median of several batches.
pub fn seconds(device: &Device, work: Work) -> Result<f64> {
    let runs = (BATCH.div_duration_f64(warm(device, work)?) as u32).clamp(1, 1000);
    let mut times = (0..BATCHES).map(|_| timed(device, runs, work)).collect::<Result<Vec<_>>>()?;
    times.sort();
    Ok(times[BATCHES / 2].as_secs_f64())
}

/// Billions of `amount` in a second.
pub fn rate_of(device: &Device, amount: usize, work: Work) -> Result<f64> {
    Ok(amount as f64 / seconds(device, work)? / 1e9)
}

/// Two square matrices, as large as the device's speed and memory allow for `work`.
pub fn operands(
    device: &'static Device,
    longest: usize,
    work: impl Fn(&Tensor, &Tensor) -> Result<Tensor>,
) -> Result<[Tensor; 2]> {
    let mut side = 128;
    loop {
        let matrix =
            |stream| random::uniform(device, 1, stream, DType::F32, Shape::from_elem(side, 2));
        let (a, b) = (matrix(0)?, matrix(1)?);
        let next_fits = 4 * side * side * size_of::<f32>() <= device.usage().limit / 6;
        if side == longest || !next_fits || warm(device, &|| work(&a, &b))? > SLOW {
            return Ok([a, b]);
        }
        side *= 2;
    }
}
