//! Hugging Face's file of named tensors: a length, a header in JSON, and the elements.
//!
//! The `safetensors` crate isn't used: it wants the whole file as one slice, forgets the order of
//! names, and refuses a file for one dtype that it doesn't know.

mod json;

use std::cmp::Reverse;
use std::io::Write;

use tenon_tensor::{DType, Kind, Tensor, invalid};

use self::json::{Header, Info, METADATA_KEY};
use crate::error::{quoted, refuse, shortened};
use crate::signature::Format;
use crate::{Error, Input, Listed, MAX_TENSORS, Result, input, output};

/// The format's own limit.
const MAX_HEADER_BYTES: u64 = 100_000_000;

const LENGTH_BYTES: u64 = 8;

pub type Metadata = Vec<(String, String)>;

/// Reads all the tensors, in the header's order, or only the one named.
pub fn read(input: &Input, only: Option<&str>) -> Result<Vec<(String, Tensor)>> {
    let (Header { mut tensors, .. }, data_start) = read_header(input)?;
    if let Some(name) = only {
        let found = tensors.iter().position(|(other, _)| other == name);
        let names = tensors.iter().map(|(name, _)| name.as_str());
        let index = found.ok_or_else(|| Error::absent(name, names))?;
        tensors = vec![tensors.swap_remove(index)];
    }
    let mut plan = Vec::new();
    for (index, (name, info)) in tensors.into_iter().enumerate() {
        let dtype = dtype_of(&info).map_err(|reason| Error::File(reason).about(&name))?;
        plan.push((index, name, dtype, info));
    }
    // A stream only goes forward.
    plan.sort_by_key(|(.., info)| info.data_offsets);
    let mut read = Vec::new();
    for (index, name, dtype, info) in plan {
        let position = data_start + info.data_offsets.0;
        let tensor = input.tensor(position, dtype, &info.shape, false);
        read.push((index, tensor.map_err(|error| error.about(&name))?, name));
    }
    read.sort_by_key(|(index, ..)| *index);
    Ok(read.into_iter().map(|(_, tensor, name)| (name, tensor)).collect())
}

pub fn read_metadata(input: &Input) -> Result<Metadata> {
    Ok(read_header(input)?.0.metadata)
}

pub(crate) fn list(input: &Input) -> Result<(Vec<Listed>, Metadata)> {
    let (Header { tensors, metadata }, _) = read_header(input)?;
    let listed = |(name, info): (String, Info)| {
        let (dtype, (start, end)) = (dtype_of(&info), info.data_offsets);
        Listed {
            name: Some(name),
            dtype: dtype.as_ref().map_or_else(|_| shortened(&info.dtype), DType::to_string),
            shape: info.shape,
            bytes: Some(end - start),
            unsupported: dtype.err(),
        }
    };
    Ok((tensors.into_iter().map(listed).collect(), metadata))
}

/// The header keeps the order given. The elements go widest first, so that each tensor is aligned
/// for readers that map the file.
pub fn write(tensors: &[(String, Tensor)], metadata: Metadata, out: &mut dyn Write) -> Result<()> {
    if tensors.iter().any(|(name, _)| name == METADATA_KEY) {
        return Err(invalid!("safetensors reserves the name {METADATA_KEY}").into());
    }
    if let Some((name, _)) = tensors.iter().find(|(_, x)| x.dtype() == DType::C128) {
        let (name, advice) = (quoted(name), "convert it to complex64, or use npz");
        return Err(invalid!(
            "safetensors has no dtype for complex128, which {name} holds; {advice}"
        )
        .into());
    }
    let mut order: Vec<_> = (0..tensors.len()).collect();
    order.sort_by_key(|&index| Reverse(tensors[index].1.dtype().size()));
    let (mut offsets, mut end) = (vec![(0, 0); tensors.len()], 0u64);
    for &index in &order {
        let start = end;
        let next = start.checked_add(output::byte_size(&tensors[index].1) as u64);
        end = next.ok_or_else(|| invalid!("the tensors are too large for one file"))?;
        offsets[index] = (start, end);
    }
    let described = tensors.iter().zip(offsets).map(|((name, tensor), data_offsets)| {
        let (dtype, shape) = (code(tensor.dtype()), tensor.shape().to_vec());
        (name.clone(), Info { dtype, shape, data_offsets })
    });
    let entries = tensors.len().max(metadata.len());
    let header = Header { tensors: described.collect(), metadata };
    let mut text = serde_json::to_vec(&header).map_err(std::io::Error::from)?;
    text.resize(text.len().next_multiple_of(8), b' ');
    if text.len() as u64 > MAX_HEADER_BYTES || entries > MAX_TENSORS {
        let (have, limit) = ((entries, text.len()), (MAX_TENSORS, MAX_HEADER_BYTES));
        let cause = invalid!("the header's entries and bytes are {have:?}; the limits {limit:?}");
        return Err(cause.into());
    }
    out.write_all(&(text.len() as u64).to_le_bytes())?;
    out.write_all(&text)?;
    order.into_iter().try_for_each(|index| output::write_elements(&tensors[index].1, out))
}

/// The checked header, and where the elements start.
fn read_header(input: &Input) -> Result<(Header, u64)> {
    input.expect(Format::Safetensors)?;
    let length = u64::from_le_bytes(input.array(0)?);
    if length > MAX_HEADER_BYTES {
        refuse!("its header claims {length} bytes; the limit is {MAX_HEADER_BYTES}");
    }
    let text = input.bytes(LENGTH_BYTES, length as usize)?;
    let header: Header = serde_json::from_slice(text.host_bytes()?)
        .map_err(|cause| Error::File(format!("its header is damaged: {}", shortened(cause))))?;
    let data_start = LENGTH_BYTES + length;
    let Some(end) = data_start.checked_add(data_size(&header)?) else {
        refuse!("its header is wrong: the offsets overflow");
    };
    input.require(end)?;
    match input.size() {
        Some(size) if size > end => Err(crate::npy::too_long(size, end)),
        _ => Ok((header, data_start)),
    }
}

/// The tensors must lie end to end: one that shared bytes could be repeated without limit.
fn data_size(header: &Header) -> Result<u64> {
    let mut tensors: Vec<_> = header.tensors.iter().collect();
    tensors.sort_by_key(|(_, info)| info.data_offsets);
    let check = |expected: u64, info: &Info| {
        let (start, end) = info.data_offsets;
        if start != expected || end < start {
            let fault = if start > expected { "leave a gap" } else { "overlap" };
            refuse!("its header is wrong: the offsets {start} to {end} {fault} at {expected}");
        }
        if let Ok(dtype) = dtype_of(info) {
            let (needed, given) = (input::byte_size(dtype, &info.shape)?, end - start);
            if needed != given {
                let shape = &info.shape;
                refuse!("its header is wrong: {dtype}{shape:?} has {needed} bytes, not {given}");
            }
        }
        Ok(end)
    };
    tensors.into_iter().try_fold(0, |end, (name, info)| check(end, info).map_err(|e| e.about(name)))
}

fn code(dtype: DType) -> String {
    let letter = match dtype.kind() {
        Kind::Bool => return "BOOL".into(),
        Kind::Signed => "I",
        Kind::Unsigned => "U",
        Kind::Float if dtype == DType::BF16 => "BF",
        Kind::Float => "F",
        Kind::Complex => "C",
    };
    format!("{letter}{}", 8 * dtype.size())
}

/// The dtype, or why Tenon can't read it.
fn dtype_of(info: &Info) -> std::result::Result<DType, String> {
    DType::ALL.into_iter().find(|&dtype| code(dtype) == info.dtype).ok_or_else(|| {
        let what = match info.dtype.as_bytes() {
            [b'C', b'0'..=b'9', ..] => "complex numbers of another width",
            [b'F', b'4' | b'6' | b'8', ..] => "floats of under 16 bits",
            _ => "an unknown dtype",
        };
        format!("it holds {what} ({}), for which Tenon has no dtype", quoted(&info.dtype))
    })
}
