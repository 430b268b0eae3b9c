//! Each kind of bad file is named for what it is, and cheaply; odd but valid ones are read.

use tenon_formats::Error;

use crate::samples::{
    Member, Random, deflated, described, npy, npy_with, safetensors, stored, zip,
};
use crate::support::{NPY, NPZ, Parser, SAFETENSORS, both_ways, contents, frugally};

#[track_caller]
fn refused(parser: Parser, bytes: &[u8], cause: &str) {
    for outcome in frugally(|| both_ways(bytes, parser)) {
        match outcome {
            Err(Error::File(text)) => assert!(text.contains(cause) && text.len() < 500, "{text}"),
            Err(other) => panic!("not blamed on the file: {other}"),
            Ok(_) => panic!("it was read"),
        }
    }
}

#[track_caller]
fn read(parser: Parser, bytes: &[u8]) -> Vec<(String, String, Vec<u8>)> {
    let [file, stream] = both_ways(bytes, parser).map(|named| contents(&named.unwrap()));
    assert!(file == stream);
    file
}

fn of_tensors(tensors: &[String], data: &[u8]) -> Vec<u8> {
    safetensors(&format!("{{{}}}", tensors.join(",")), data)
}

fn small() -> Vec<u8> {
    npy("'|u1'", "(3,)", &[1, 2, 3])
}

#[test]
fn other_kinds_of_file() {
    let files: [(&[u8], &str); 10] = [
        (br#"{"metadata": {"total_size": 16060522496}, "#, "a sharded checkpoint"),
        (b"", "it is empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "git lfs pull"),
        (b"\xef\xbb\xbf\n <!DOCTYPE HTML><title>Sign in</title>", "an HTML page"),
        (b"<html lang=en>", "an HTML page"),
        (br#"{"error":"Invalid credentials"}"#, "Invalid credentials"),
        (b"\x80\x04\x95\x88\0\0\0\0\0\0\0\x8c\x16numpy", "a Python pickle"),
        (b"\x1f\x8b\x08\0\0\0\0\0\0\x03", "gzip"),
        (&[0; 4096], "begins with zeros"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\r", "unknown bytes [89, 50"),
    ];
    for parser in [NPY, NPZ, SAFETENSORS] {
        files.iter().for_each(|(bytes, cause)| refused(parser, bytes, cause));
    }
}

#[test]
fn one_format_for_another() {
    refused(NPZ, &small(), "read it with Npy");
    refused(NPY, &zip(&[stored("a.npy", &small())]), "read it with Npz");
    refused(NPY, &safetensors("{}", &[]), "read it with Safetensors");
    let checkpoint = zip(&[stored("model/data.pkl", b"\x80\x02")]);
    for parser in [NPY, NPZ, SAFETENSORS] {
        refused(parser, &checkpoint, "a PyTorch checkpoint");
    }
    refused(NPZ, &zip(&[stored("read.me", b"")]), r#"holds "read.me", but no .npy"#);
}

#[test]
fn every_prefix_is_refused() {
    let files = [
        (NPY, small()),
        (NPZ, zip(&[deflated("a.npy", &small())])),
        (SAFETENSORS, of_tensors(&[described("a", "U8", "[2]", 0, 2)], &[1, 2])),
    ];
    for (parser, file) in files {
        for length in 0..file.len() {
            refused(parser, &file[..length], if length < 10 { "" } else { "truncated" });
        }
    }
}

#[test]
fn npy_dtypes_that_tensors_lack() {
    for (descr, cause) in [
        ("'|O'", "pickled"),
        ("'<c32'", "complex long doubles"),
        ("[('a', '<i4'), ('it\\'s', '<f8', (2,))]", "structured"),
        ("'<U7'", "strings"),
        ("'<M8[ns]'", "dates"),
        ("'<f16'", "long doubles"),
        ("'|V2'", "bfloat16"),
        ("'<i3'", "unknown dtype"),
    ] {
        let file = npy(descr, "(1000000000,)", &[]);
        refused(NPY, &file, cause);
        refused(NPZ, &zip(&[deflated("a.npy", &file)]), cause);
    }
}

#[test]
fn npy_headers_that_lie() {
    for (shape, cause) in [
        ("(100000000,)", "should have 800000076 bytes, but has 84"),
        ("(1000000, 1000000, 1000)", "truncated, or its header is wrong"),
        ("(4294967296, 4294967296)", "overflows"),
        ("(0, 4294967296, 4294967296)", "overflows"),
        ("(-1,)", "the size -1"),
        ("(1.0,)", "expected a comma"),
        ("1", "not a tuple"),
        (&format!("({})", "1,".repeat(65)), "65 axes"),
        (&"(".repeat(60_000), "nests more than"),
    ] {
        refused(NPY, &npy("'<f8'", shape, &[0; 8]), cause);
    }
    refused(NPY, b"\x93NUMPY\x02\0\xff\xff\xff\xff{", "claims 4294967295 bytes");
    refused(NPY, &npy_with(4, "{}", &[]), "version 4.0");
    refused(NPY, &npy_with(1, "{'descr': '<f8', 'shape': ()}", &[]), "no 'fortran_order'");

    let [file, _] = both_ways(&npy("'|u1'", "(2,)", &[1, 2, 3]), NPY);
    assert!(file.err().unwrap().to_string().contains("should have 70 bytes, but has 71"));
}

#[test]
fn npy_headers_of_other_writers() {
    for header in [
        "{'descr': '>u2', 'fortran_order': False, 'shape': (1L, 2L), }",
        "{\"shape\":[1,2],\"fortran_order\":False,\"descr\":\">u2\"}\n",
        "{u'descr': u'>u2', u'fortran_order': False, u'shape': ( 1 , 2 , )}",
    ] {
        let expected = (String::new(), "uint16[1, 2]".into(), vec![2, 1, 4, 3]);
        assert_eq!(read(NPY, &npy_with(1, header, &[1, 2, 3, 4])), [expected]);
    }
    assert_eq!(read(NPY, &npy("'|b1'", "(3,)", &[0, 1, 200]))[0].2, [0, 1, 1]);
    assert_eq!(read(NPY, &[small(), small()].concat())[0].2, [1, 2, 3]);
}

#[test]
fn a_long_stream_is_read_in_stages() {
    let data = Random(5).bytes(1009).repeat(17_000);
    let file = npy("'|u1'", &format!("({},)", data.len()), &data);
    assert!(read(NPY, &file)[0].2 == data);
    assert!(read(NPZ, &zip(&[stored("a.npy", &file)]))[0].2 == data);
}

#[test]
fn zip_bombs() {
    let claiming = |size: u64, packed_size: usize| {
        let header = npy("'|u1'", &format!("({size},)"), &[]);
        let mut member = deflated("a.npy", &header);
        member.packed.resize(packed_size, 0);
        zip(&[Member { size: size + header.len() as u64, ..member }])
    };
    refused(NPZ, &claiming(1 << 29, 1000), "zip bomb: 1000 bytes can't hold");
    refused(NPZ, &claiming(1 << 30, 1_100_000), "may be a zip bomb");
    refused(NPZ, &claiming(1 << 29, 1_100_000), "truncated");

    let all_header = deflated("", &npy_with(2, &" ".repeat(1 << 20), &[]));
    let copies = (0..1100).map(|i| Member { name: format!("{i}.npy"), ..all_header.clone() });
    refused(NPZ, &zip(&copies.collect::<Vec<_>>()), "may be a zip bomb");

    let padded = deflated("a.npy", &[small(), vec![0; 100_000]].concat());
    refused(NPZ, &zip(std::slice::from_ref(&padded)), "its header is wrong");
    refused(NPZ, &zip(&[Member { size: small().len() as u64, ..padded }]), "inflates beyond");

    let twin = Member { offset: Some(0), ..deflated("b.npy", &small()) };
    refused(NPZ, &zip(&[deflated("a.npy", &small()), twin]), "overlaps");
}

#[test]
fn damaged_members() {
    let good = stored("a.npy", &small());
    for (member, cause) in [
        (Member { crc: 1, ..good.clone() }, "tensor \"a\": it is damaged: its CRC-32"),
        (Member { flags: 1, ..good.clone() }, "encrypted"),
        (Member { method: 12, ..good.clone() }, "compressed with"),
        (Member { method: 8, packed: vec![0xff; 20], ..good.clone() }, "it is damaged"),
        (Member { offset: Some(u64::MAX), ..good.clone() }, "damaged"),
    ] {
        refused(NPZ, &zip(&[member]), cause);
    }
    refused(NPZ, &zip(&[good.clone(), good]), "two tensors are named \"a\"");
}

#[test]
fn a_bad_tensor_is_found_before_a_large_one_is_read() {
    let large = deflated("a.npy", &npy("'|u1'", "(4000000,)", &vec![0; 4_000_000]));
    refused(
        NPZ,
        &zip(&[large, stored("b.npy", &npy("'|O'", "()", &[]))]),
        "\"b\": it holds pickled",
    );

    let tensors = [
        described("a", "U8", "[4000000]", 0, 4_000_000),
        described("b", "C32", "[2]", 4_000_000, 4_000_008),
    ];
    refused(SAFETENSORS, &of_tensors(&tensors, &vec![0; 4_000_008]), "\"b\": it holds complex");
}

#[test]
fn members_that_are_no_arrays_are_passed_over() {
    let others = ["notes.json", "folder/", "__MACOSX/._a.npy"].map(|name| stored(name, b"x"));
    let archive = zip(&[&others[..], &[stored("folder/a.npy", &small())]].concat());
    assert_eq!(read(NPZ, &archive), [("folder/a".into(), "uint8[3]".into(), vec![1, 2, 3])]);
    assert_eq!(read(NPZ, &zip(&[])), []);
}

#[test]
fn safetensors_headers_that_lie() {
    let one = |shape: &str, start, end| described("a", "F32", shape, start, end);
    for (tensors, cause) in [
        (vec![one("[250000000000]", 0, 1_000_000_000_000)], "truncated, or its header is wrong"),
        (vec![one("[250000000000]", 0, 8)], "has 1000000000000 bytes, not 8"),
        (vec![one("[4294967296,4294967296]", 0, 8)], "overflows"),
        (vec![one("[-2]", 0, 8)], "its header is damaged"),
        (vec![one(&format!("[{}2]", "1,".repeat(64)), 0, 8)], "64 axes"),
        (vec![one("[1]", 4, 8)], "leave a gap"),
        (vec![one("[2]", 0, 8), described("b", "F32", "[2]", 0, 8)], "overlap"),
        (vec![one("[1]", 0, 4), one("[1]", 4, 8)], "used twice"),
        (vec![described("a", "X", "[]", 0, u64::MAX)], "overflow"),
        (vec![described("a", "F8_E4M3", "[8]", 0, 8)], "F8_E4M3"),
        (vec![described(&"n".repeat(100_000), "X", "[]", 0, 8)], "nnn...\": it holds an unknown"),
        (vec![r#""__metadata__":{"step":3}"#.into()], "expected a string"),
    ] {
        refused(SAFETENSORS, &of_tensors(&tensors, &[0; 8]), cause);
    }
    let claiming = |length: u64| [&length.to_le_bytes()[..], b"{\"a\":"].concat();
    refused(SAFETENSORS, &claiming(u64::MAX), "the limit is 100000000");
    refused(SAFETENSORS, &claiming(99_999_999), "truncated");
}

#[test]
fn a_safetensors_length_may_spell_another_signature() {
    for length in [0x0280, 0x8b1f, 0x683c] {
        let header = format!("{{}}{}", " ".repeat(length - 2));
        assert_eq!(read(SAFETENSORS, &safetensors(&header, &[])), []);
    }
}
