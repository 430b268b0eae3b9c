//! Finds the PTX in what `cuModuleLoadData` is given.
//!
//! A cubin compiled with `-lineinfo` carries its PTX in a section, so the double runs that.

use std::ffi::CStr;

const PTX_SECTION: &CStr = c".nv_debug_ptx_txt";

pub enum Image {
    Ptx(String),
    Cubin(String),
}

/// Gives `None` for a cubin without PTX.
///
/// # Safety
/// `image` points to a NUL-terminated text or to a whole 64-bit ELF file.
pub unsafe fn read(image: *const u8) -> Option<Image> {
    // SAFETY: an ELF header, too, has a NUL within its first 16 bytes.
    let text = unsafe { CStr::from_ptr(image.cast()) }.to_bytes();
    if !text.starts_with(b"\x7fELF") {
        return Some(Image::Ptx(String::from_utf8_lossy(text).into_owned()));
    }
    // The call passes no length, so the file's own offsets are all there is to go by.
    // SAFETY: the offsets of a whole ELF file lie within it.
    let bytes = |offset, size| unsafe { std::slice::from_raw_parts(image.add(offset), size) };
    let number = |offset, size| bytes(offset, size).iter().rfold(0, |n, &b| n << 8 | b as usize);
    let header = |index: usize| number(0x28, 8) + index * number(0x3a, 2);
    let content = |index| bytes(number(header(index) + 0x18, 8), number(header(index) + 0x20, 8));
    let names = content(number(0x3e, 2));
    let section = (0..number(0x3c, 2)).find(|&index| {
        CStr::from_bytes_until_nul(&names[number(header(index), 4)..]) == Ok(PTX_SECTION)
    })?;
    Some(Image::Cubin(String::from_utf8_lossy(content(section)).replace('\0', "\n")))
}
