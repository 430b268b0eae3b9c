//! Kernels without inputs: ranges and random numbers.

use tenon_backend::kernel::{Distribution, Random};
use tenon_backend::{Result, Scalar};

use crate::launch::{Queue, Threads, computed_in};
use crate::modules::Module;
use crate::view::View;

impl Queue {
    pub fn range(&self, start: Scalar, step: Scalar, out: &View) -> Result<()> {
        let (suffix, words) = match (start, step) {
            (Scalar::Float(_), _) | (_, Scalar::Float(_)) => {
                ("f64", [start, step].map(|number| number.to::<f64>().to_bits()))
            }
            _ => ("i64", [start, step].map(Scalar::to::<u64>)),
        };
        let (count, out) = (out.len(), out.operand(1));
        self.launch(Module::Cast, ["range", suffix], Threads::Each(count), &[&count, &out, &words])
    }

    pub fn random(&self, random: &Random, out: &View) -> Result<()> {
        let (count, key) = (out.len(), [random.seed, random.stream]);
        match random.distribution {
            Distribution::Uniform => {
                // Each thread makes the 16 bytes of one block of the generator.
                let threads = Threads::Each((count * out.dtype.size()).div_ceil(16));
                let name = ["uniform", computed_in(out.dtype)];
                self.launch(Module::Random, name, threads, &[&count, &out.operand(1), &key])
            }
            Distribution::Below(bound) => {
                let threads = Threads::Each(count);
                self.launch(Module::Random, ["below", ""], threads, &[&count, out, &key, &bound])
            }
        }
    }
}
