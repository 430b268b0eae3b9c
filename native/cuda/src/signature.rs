//! Reads kernels' parameters from PTX. The driver can't tell them before CUDA 12.4, and a launch
//! with too few or too small arguments makes it read stray memory.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Class {
    /// A pointer too.
    Integer,
    Float,
    /// A struct, or a value whose type the compiler left out.
    Bits,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parameter {
    pub class: Class,
    pub size: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signature {
    pub name: String,
    pub parameters: Vec<Parameter>,
}

fn without_comments(mut ptx: &str) -> String {
    let mut kept = String::with_capacity(ptx.len());
    while let Some(at) = ptx.find(['/', '"']) {
        kept.push_str(&ptx[..at]);
        kept.push(' ');
        let (rest, end) = match ptx.as_bytes()[at..] {
            [b'/', b'/', ..] => (&ptx[at + 2..], "\n"),
            [b'/', b'*', ..] => (&ptx[at + 2..], "*/"),
            [b'"', ..] => (&ptx[at + 1..], "\""),
            _ => (&ptx[at + 1..], ""),
        };
        ptx = rest.split_once(end).map_or("", |(_, after)| after);
    }
    kept + ptx
}

/// From such as `.param .align 8 .b8 name[24]`.
fn parameter(declaration: &str) -> Option<Parameter> {
    let (class, bits) = declaration.split('.').skip(1).find_map(|word| {
        let (class, bits) = word.split_whitespace().next()?.split_at_checked(1)?;
        Some((class, bits.parse::<usize>().ok()?))
    })?;
    let class = match class {
        "u" | "s" => Class::Integer,
        "f" => Class::Float,
        _ => Class::Bits,
    };
    let count: usize = match declaration.split(['[', ']']).nth(1) {
        Some(count) => count.trim().parse().ok()?,
        None => 1,
    };
    Some(Parameter { class, size: count.checked_mul(bits / 8)? })
}

fn signature(after_entry: &str) -> Option<Signature> {
    let text = after_entry.strip_prefix(char::is_whitespace)?.trim_start();
    let (name, rest) = text.split_at(text.find(|c: char| "({".contains(c) || c.is_whitespace())?);
    let list = match rest.trim_start().strip_prefix('(') {
        Some(list) => list.split_once(')')?.0.trim(),
        None => "",
    };
    let parameters = list.split_terminator(',').map(parameter).collect::<Option<_>>()?;
    Some(Signature { name: name.to_owned(), parameters })
}

/// Leaves out a kernel whose parameters can't be read.
pub fn kernels_in(ptx: &str) -> Vec<Signature> {
    without_comments(ptx).split(".entry").skip(1).filter_map(signature).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_form_of_parameter() {
        let ptx = "// .entry commented(.param .u8 a)
            .file 1 \"/* .entry quoted()\"
            .visible .entry full( /* first, */ .param .u64 .ptr .global .align 4 p,
              .param .f32 f, // second, (of four)
              .param .align 8 .b8 s[24],.param.s16 h
            ) .maxntid 256, 1, 1 { ret; }
            .entry empty() {} .entry bare { }";
        let found = kernels_in(ptx);
        let names: Vec<_> = found.iter().map(|kernel| &kernel.name[..]).collect();
        assert_eq!(names, ["full", "empty", "bare"]);
        let parameters: Vec<_> = found[0].parameters.iter().map(|p| (p.class, p.size)).collect();
        use Class::*;
        assert_eq!(parameters, [(Integer, 8), (Float, 4), (Bits, 24), (Integer, 2)]);
        assert!(found[1].parameters.is_empty() && found[2].parameters.is_empty());
    }

    #[test]
    fn a_text_cut_anywhere_gives_the_whole_kernel_or_none() {
        let ptx = ".entry é(.param .u64 p, /* é */ .param .b8 s[8]) {}";
        for end in (0..ptx.len()).filter(|&end| ptx.is_char_boundary(end)) {
            assert!(kernels_in(&ptx[..end]).iter().all(|kernel| kernel.parameters.len() == 2));
        }
    }
}
