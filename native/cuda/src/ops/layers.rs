//! Rotary embedding, and AdamW's update.

use tenon_backend::Result;
use tenon_backend::kernel::AdamW;

use crate::argument::Argument;
use crate::launch::{Queue, Threads, computed_in};
use crate::modules::Module;
use crate::view::{View, Walk};

impl Queue {
    pub fn rotary(&self, interleaved: bool, inputs: [&View; 3], out: &View) -> Result<()> {
        let mut starts = inputs.map(View::clone);
        let axes = starts.each_mut().map(|x| x.remove_axis(x.rank() - 1));
        let (rows, size, pairs) = (Walk::over(starts.each_ref()), axes[0].0, axes[1].0);
        let operands = [0, 1, 2].map(|i| inputs[i].operand(axes[i].1));
        let arguments: [&dyn Argument; _] = [&rows, &size, &pairs, &interleaved, out, &operands];
        let threads = Threads::Each(rows.len() * (size - pairs));
        self.launch(Module::Layers, ["rotary", computed_in(out.dtype)], threads, &arguments)
    }

    pub fn adam_w(&self, factors: AdamW, inputs: &[View], outputs: &[View]) -> Result<()> {
        let AdamW { betas: [first, second], size, epsilon, shrink, in_place } = factors;
        let factors = [first, second, 1.0 - first, 1.0 - second, size, epsilon, shrink];
        let mut inputs = inputs.iter().map(|x| self.compact(x)).collect::<Result<Vec<_>>>()?;
        if in_place {
            // Each thread reads an element before it writes it.
            inputs.insert(0, outputs[0].clone());
            inputs.extend_from_slice(&outputs[1..]);
        }
        let count = outputs[0].len();
        let mut arguments: Vec<&dyn Argument> = vec![&count, &factors];
        arguments.extend(inputs.iter().chain(outputs).map(|view| view as &dyn Argument));
        let name = ["adam_w", computed_in(outputs[0].dtype)];
        self.launch(Module::Layers, name, Threads::Each(count), &arguments)
    }
}
