//! One line of the benchmark.

use std::fmt;

use serde::Serialize;

#[derive(Clone, Serialize)]
pub struct Rate {
    #[serde(skip)]
    pub name: &'static str,
    /// The side of the square matrices, or the number of tokens or of elements.
    side: usize,
    /// The same, in words.
    size: String,
    rate: f64,
    unit: &'static str,
    /// What this rate is compared with, and its ratio to that.
    beside: Option<&'static str>,
    ratio: Option<f64>,
    target: Option<f64>,
}

impl Rate {
    /// On square matrices.
    pub fn new(name: &'static str, side: usize, rate: f64, unit: &'static str) -> Self {
        let size = format!("{side} x {side}");
        Self { name, side, size, rate, unit, beside: None, ratio: None, target: None }
    }

    /// Says that the side counts these.
    pub fn counting(self, things: &str) -> Self {
        Self { size: format!("{} {things}", self.side), ..self }
    }

    pub fn beside(self, other: Option<&Self>, target: Option<f64>) -> Self {
        let ratio = other.map(|other| self.rate / other.rate);
        Self { beside: other.map(|other| other.name), ratio, target, ..self }
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { name, size, rate, unit, .. } = self;
        write!(f, "{name}: {rate:.2} {unit} at {size}")?;
        if let Some((beside, ratio)) = self.beside.zip(self.ratio) {
            write!(f, ", {:.0}% of {beside}", ratio * 100.0)?;
            if let Some(target) = self.target {
                let verdict = if ratio >= target { "met" } else { "missed" };
                write!(f, " (target {:.0}%: {verdict})", target * 100.0)?;
            }
        }
        Ok(())
    }
}
