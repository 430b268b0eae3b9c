//! Seeded damage to valid files: each is read or refused, without a panic or a large allocation.

use std::panic::catch_unwind;

use tenon_formats::{Error, list};

use crate::samples::{Random, deflated, described, npy, npy_with, safetensors, stored, zip};
use crate::support::{NPY, NPZ, Parser, SAFETENSORS, both_ways, contents, frugally};

const ROUNDS: u64 = 5000;

const TOKENS: &[&[u8]] = &[
    b"0",
    b"-1",
    b"99999999",
    b"4294967296",
    b"9223372036854775807",
    b"18446744073709551616",
    b"(",
    b"[",
    b"{",
    b",",
    b"'",
    b"\"",
    b"\\",
    b"True",
    b"null",
    b"\0\0\0\0",
    b"\xff\xff",
    b"\xff\xff\xff\xff",
    b"\xff\xff\xff\x7f",
    b"\xff\xff\xff\xff\xff\xff\xff\xff",
];

fn mutate(original: &[u8], random: &mut Random) -> Vec<u8> {
    let mut bytes = original.to_vec();
    for _ in 0..=random.below(3) {
        let at = random.below(bytes.len());
        let token = TOKENS[random.below(TOKENS.len())];
        let end = bytes.len().min(at + token.len());
        match random.below(8) {
            0 | 1 => bytes[at] ^= 1 << random.below(8),
            2 => bytes[at] = random.below(256) as u8,
            3 | 4 => bytes[at..end].copy_from_slice(&token[..end - at]),
            5 => drop(bytes.splice(at..at, token.iter().copied())),
            6 if at > 0 => drop(bytes.drain(at..end)),
            _ => bytes.truncate(at + 1),
        }
    }
    bytes
}

/// With `checksummed`, whatever is read must also be what was written.
fn survives(original: &[u8], parser: Parser, checksummed: bool) {
    let [intact, _] = both_ways(original, parser).map(|named| contents(&named.unwrap()));
    let mut accepted = 0;
    for seed in 1..=ROUNDS {
        let bytes = mutate(original, &mut Random(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15)));
        let round = || {
            let [listing, _] = frugally(|| both_ways(&bytes, list));
            let outcomes = frugally(|| both_ways(&bytes, parser));
            let [file, stream] = outcomes.map(|outcome| match outcome {
                Ok(named) => Some(contents(&named)),
                Err(Error::File(_)) => None,
                Err(other) => panic!("not blamed on the file: {other}"),
            });
            let Some(read) = &file else { return 0 };
            assert_eq!(file, stream);
            assert_eq!(listing.unwrap().tensors.len(), read.len());
            for (_, what, data) in read.iter().filter(|_| checksummed) {
                assert!(intact.iter().any(|tensor| (&tensor.1, &tensor.2) == (what, data)));
            }
            1
        };
        accepted += catch_unwind(round).unwrap_or_else(|_| panic!("seed {seed}: {bytes:?}"));
    }
    assert!((10..ROUNDS / 2).contains(&accepted), "{accepted} were read: is the damage any test?");
}

#[test]
fn npy_version_1() {
    survives(&npy("'<f4'", "(2, 3)", &Random(1).bytes(24)), NPY, false);
}

#[test]
fn npy_version_3_in_fortran_order() {
    let header = "{'descr': '>i2', 'fortran_order': True, 'shape': (2, 1, 5)}    \n";
    survives(&npy_with(3, header, &Random(2).bytes(20)), NPY, false);
}

#[test]
fn npz_stored_and_deflated() {
    let first = npy("'<i8'", "(3,)", &Random(3).bytes(24));
    let second = npy("'|u1'", "(10, 30)", &[7; 300]);
    survives(&zip(&[stored("a.npy", &first), deflated("b.npy", &second)]), NPZ, true);
}

#[test]
fn safetensors_with_metadata() {
    let header = [
        r#""__metadata__":{"format":"pt"}"#.into(),
        described("late", "BF16", "[2,2]", 24, 32),
        described("none", "BOOL", "[0,9]", 24, 24),
        described("early", "F64", "[3]", 0, 24),
    ];
    let file = safetensors(&format!("{{{}}}", header.join(",")), &Random(4).bytes(32));
    survives(&file, SAFETENSORS, false);
}
