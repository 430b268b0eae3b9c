//! Text for people, laid out as NumPy's `repr` lays out an array.

use crate::DType::{self, *};
use crate::{Element, Kind, Result, Tensor, bf16, f16};

const EDGE: usize = 3;
/// Many short axes can't be elided; beyond this many elements, none is shown.
const MOST_SHOWN: usize = 10_000;
const PREFIX: &str = "tensor(";

#[derive(Clone, Copy)]
pub struct Style {
    /// The most digits after the point.
    pub precision: usize,
    /// Of a line.
    pub width: usize,
    /// Beyond this many elements, only the edges of long axes are shown.
    pub threshold: usize,
}

impl Tensor {
    /// `tensor([[1., 2.], ..], dtype=float32)`. Reads only the elements that it shows.
    pub fn to_text(&self, style: Style) -> Result<String> {
        let elide = self.len() > style.threshold;
        let elided: Vec<_> = self.shape().iter().map(|&size| elide && size > 2 * EDGE).collect();
        let shown =
            self.shape().iter().zip(&elided).map(|(&n, &cut)| if cut { 2 * EDGE } else { n });
        let mut text = String::from(PREFIX);
        if self.is_captured() {
            return Ok(format!(
                "{PREFIX}being traced, shape={:?}, dtype={})",
                self.shape(),
                self.dtype()
            ));
        } else if self.is_empty() {
            text.push_str("[]");
        } else if shown.product::<usize>() > MOST_SHOWN.max(style.threshold) {
            text.push_str("...");
        } else {
            let edges = self.edges(&elided, 0)?;
            let mut words = words(&edges, style.precision)?.into_iter();
            let mut layout = Lines {
                text: &mut text,
                shape: edges.shape(),
                elided: &elided,
                width: style.width,
            };
            layout.write(0, &mut words);
        }
        if elide || (self.is_empty() && self.rank() > 1) {
            text.push_str(&format!(", shape={:?}", self.shape()));
        }
        text.push_str(&format!(", dtype={}", self.dtype()));
        if !self.backend().is_host() {
            text.push_str(&format!(", device={}", self.backend().name()));
        }
        Ok(text + ")")
    }

    /// Cuts before it joins, so that nothing large is copied.
    fn edges(&self, elided: &[bool], from: usize) -> Result<Self> {
        let Some(axis) = (from..self.rank()).find(|&axis| elided[axis]) else {
            return self.to_host();
        };
        let edge = |start| self.narrow(axis, start, EDGE).edges(elided, axis + 1);
        Self::concat(&[edge(0)?, edge(self.shape()[axis] - EDGE)?], axis, self.dtype())
    }
}

struct Lines<'a> {
    text: &'a mut String,
    shape: &'a [usize],
    elided: &'a [bool],
    width: usize,
}

impl Lines<'_> {
    fn write(&mut self, axis: usize, words: &mut impl Iterator<Item = String>) {
        let Some(&size) = self.shape.get(axis) else { return self.text.extend(words.next()) };
        self.text.push('[');
        for position in 0..size {
            if self.elided[axis] && position == EDGE {
                self.separate(axis, 3);
                self.text.push_str("...");
            }
            if axis + 1 == self.shape.len() {
                let word = words.next().unwrap_or_default();
                if position > 0 {
                    self.separate(axis, word.len());
                }
                self.text.push_str(&word);
            } else {
                if position > 0 {
                    self.separate(axis, 0);
                }
                self.write(axis + 1, words);
            }
        }
        self.text.push(']');
    }

    /// Writes the comma, then a space if the next word still fits on the line, or else line breaks.
    fn separate(&mut self, axis: usize, next_width: usize) {
        self.text.push(',');
        let (rank, column) = (self.shape.len(), self.text.rsplit('\n').next().map_or(0, str::len));
        if axis + 1 == rank && column + 1 + next_width + rank < self.width {
            self.text.push(' ');
        } else {
            self.text.push_str(&"\n".repeat((rank - axis - 1).max(1)));
            self.text.push_str(&" ".repeat(PREFIX.len() + axis + 1));
        }
    }
}

/// Each element as text, all of one width.
fn words(x: &Tensor, precision: usize) -> Result<Vec<String>> {
    let words: Vec<String> = match x.dtype().kind() {
        Kind::Bool => x.to_vec::<crate::Bool>()?.iter().map(|b| (b.0 != 0).to_string()).collect(),
        Kind::Signed => x.to_vec::<i64>()?.iter().map(i64::to_string).collect(),
        Kind::Unsigned => x.to_vec::<u64>()?.iter().map(u64::to_string).collect(),
        Kind::Float => float_words(&x.to_vec()?, x.dtype(), precision, false),
        Kind::Complex => complex_words(x, precision)?,
    };
    let least = if x.dtype() == Bool && x.rank() > 0 { "false".len() } else { 0 };
    let width = words.iter().map(String::len).fold(least, usize::max);
    Ok(words.iter().map(|word| format!("{word:>width$}")).collect())
}

/// The real parts line up, and so do the others.
fn complex_words(z: &Tensor, precision: usize) -> Result<Vec<String>> {
    let ([re, im], dtype) = (z.parts()?, z.dtype().real());
    let (re, im) = (
        float_words(&re.to_vec()?, dtype, precision, false),
        float_words(&im.to_vec()?, dtype, precision, true),
    );
    let width = im.iter().map(String::len).max().unwrap_or(0);
    let word = |(re, im): (&String, &String)| {
        let im = format!("{im:>width$}");
        let (digits, padding) = im.split_at(im.trim_end().len());
        format!("{re}{digits}j{padding}")
    };
    Ok(re.iter().zip(&im).map(word).collect())
}

/// Lines up the decimal points, in scientific notation if the magnitudes call for it.
fn float_words(values: &[f64], dtype: DType, precision: usize, has_plus: bool) -> Vec<String> {
    let sizes = || values.iter().map(|v| v.abs()).filter(|v| v.is_finite() && *v != 0.0);
    let (least, greatest) = (sizes().fold(f64::INFINITY, f64::min), sizes().fold(0.0, f64::max));
    let exact_below = match dtype {
        F64 => 1e8,
        F32 => 1e6,
        F16 | BF16 => 1e3,
        Bool | I8 | I16 | I32 | I64 | U8 | U16 | U32 | U64 | C64 | C128 => {
            unreachable!("{dtype} is no real float")
        }
    };
    let scientific =
        greatest >= exact_below || least < round_to(1e-4, dtype) || greatest / least > 1e3;
    let parts: Vec<_> = values
        .iter()
        .map(|&v| v.is_finite().then(|| digits(v, dtype, precision, scientific)))
        .collect();
    let widest = |part: usize| parts.iter().flatten().map(|p| p[part].len()).max().unwrap_or(0);
    let (fraction_width, exponent_width) = (widest(1), widest(2).max(3));
    let word = |(value, parts): (&f64, &Option<[String; 3]>)| match parts {
        None => value.to_string().to_lowercase(),
        Some([whole, fraction, _]) if !scientific => format!("{whole}.{fraction:fraction_width$}"),
        Some([_, _, _]) => {
            let text = format!("{value:.fraction_width$e}");
            let (mantissa, exponent) = text.split_once('e').unwrap_or_default();
            let point = if fraction_width == 0 { "." } else { "" };
            format!("{mantissa}{point}e{:+0exponent_width$}", exponent.parse().unwrap_or(0))
        }
    };
    let signed =
        |word: String| if has_plus && !word.starts_with('-') { format!("+{word}") } else { word };
    values.iter().zip(&parts).map(word).map(signed).collect()
}

/// The whole part, the fraction and the signed exponent, with the fewest digits that identify the
/// value in its dtype, but no more than `precision` after the point.
fn digits(value: f64, dtype: DType, precision: usize, scientific: bool) -> [String; 3] {
    let with = |n: usize| if scientific { format!("{value:.n$e}") } else { format!("{value:.n$}") };
    let identifies = |text: &String| text.parse().is_ok_and(|read| round_to(read, dtype) == value);
    let text = (0..precision).map(with).find(identifies).unwrap_or_else(|| with(precision));
    let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let exponent = format!("{:+}", exponent.parse().unwrap_or(0));
    [whole.to_owned(), fraction.trim_end_matches('0').to_owned(), exponent]
}

fn round_to(value: f64, dtype: DType) -> f64 {
    match dtype {
        F16 => value.cast::<f16>().cast(),
        BF16 => value.cast::<bf16>().cast(),
        F32 => value.cast::<f32>().cast(),
        F64 | Bool | I8 | I16 | I32 | I64 | U8 | U16 | U32 | U64 | C64 | C128 => value,
    }
}
