//! NumPy's `.npy` format. `npyz` reads and writes the header; the data moves in bulk.

use std::io::{self, Read, Write};

use npyz::{NpyHeader, Order, WriteOptions, WriterBuilder};

use super::shape::Form;
use super::{DType, HostArray};
use crate::error::{Error, Result, describe, excerpt};
use crate::input::{Cancel, Input};

const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy itself refuses longer headers.
const MOST_HEADER_BYTES: usize = 10_000;

impl HostArray {
    /// Reads a `.npy` array, compressed or not, in either byte order and in C or Fortran order.
    ///
    /// # Errors
    /// The input is not one whole `.npy` array, or holds a type that is not a [`DType`].
    pub fn read_npy(input: Input) -> Result<Self> {
        let name = input.to_string();
        input.open(&Cancel::default()).and_then(Self::parse).map_err(|error| error.at(name))
    }

    fn parse(mut reader: impl Read) -> Result<Self> {
        let header = read_header(&mut reader)?;
        let (dtype, big_endian) = element_type(&header)?;
        let shape: Vec<usize> =
            header.shape().iter().map(|&length| length.try_into().unwrap_or(usize::MAX)).collect();
        let form = Form::new(dtype, &shape)?;

        // The vector grows as data comes, so a header cannot claim memory that the file does not fill.
        let mut bytes = Vec::new();
        append(&mut reader, form.bytes() + 1, &mut bytes)?;
        if bytes.len() > form.bytes() {
            return Err(Error::input(format_args!(
                "more data follows the array of {form}; save one array to a file"
            )));
        }
        if bytes.len() < form.bytes() {
            let (found, needed) = (bytes.len(), form.bytes());
            return Err(Error::input(format_args!(
                "cut off: {form} needs {needed} bytes of data, found {found}"
            )));
        }
        if big_endian {
            bytes.chunks_exact_mut(dtype.size()).for_each(<[u8]>::reverse);
        }
        if dtype == DType::Bool {
            bytes.iter_mut().for_each(|byte| *byte = u8::from(*byte != 0));
        }
        let array = Self { form, bytes };
        if header.order() == Order::Fortran && shape.len() > 1 { to_row_major(&array) } else { Ok(array) }
    }

    /// Writes the array as `.npy`, little-endian and in C order.
    ///
    /// # Errors
    /// Those of `writer`.
    pub fn write_npy(&self, mut writer: impl Write) -> io::Result<()> {
        let byte_order = if self.dtype().size() == 1 { '|' } else { '<' };
        let code = format!("{byte_order}{}", self.dtype().npy_code()).parse().map_err(io::Error::other)?;
        let shape: Vec<u64> = self.shape().iter().map(|&length| length as u64).collect();
        let options = WriteOptions::new_header_only().dtype(npyz::DType::new_scalar(code)).shape(&shape);
        writer.write_all(&options.writer(Vec::new()).write_header_only()?)?;
        writer.write_all(&self.bytes)
    }
}

/// Adds up to `count` bytes to `bytes`.
fn append(reader: &mut impl Read, count: usize, bytes: &mut Vec<u8>) -> Result<()> {
    let mut rest = reader.take(count as u64);
    loop {
        match rest.read_to_end(bytes) {
            Ok(_) => return Ok(()),
            // A pipe has waited a while for its writer.
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            Err(error) => return Err(Error::input(describe(&error))),
        }
    }
}

fn read_header(reader: &mut impl Read) -> Result<NpyHeader> {
    let cut_off = || Error::input("cut off inside the .npy header");
    let mut bytes = Vec::new();
    append(reader, MAGIC.len() + 2, &mut bytes)?;
    let length_field = match bytes.strip_prefix(MAGIC) {
        Some([1, _]) => 2,
        Some([2 | 3, _]) => 4,
        Some([version, _]) => {
            return Err(Error::input(format_args!(".npy version {version} is not supported")));
        }
        _ if bytes.is_empty() => return Err(Error::input("empty, not a .npy file")),
        _ if bytes.iter().zip(MAGIC).all(|(found, expected)| found == expected) => return Err(cut_off()),
        _ if bytes.starts_with(b"PK") => {
            return Err(Error::input("a .npz archive; unzip it to get the .npy files"));
        }
        _ => return Err(Error::input("not a .npy file; numpy.save writes them")),
    };
    append(reader, length_field, &mut bytes)?;
    let length =
        bytes[MAGIC.len() + 2..].iter().rev().fold(0, |length, &byte| length << 8 | usize::from(byte));
    if length > MOST_HEADER_BYTES {
        return Err(Error::input(format_args!("the .npy header is longer than {MOST_HEADER_BYTES} bytes")));
    }
    let text_start = MAGIC.len() + 2 + length_field;
    append(reader, length, &mut bytes)?;
    if bytes.len() < text_start + length {
        return Err(cut_off());
    }
    prepare_text(&mut bytes[text_start..])?;
    NpyHeader::from_reader(&bytes[..]).map_err(|_| {
        Error::input(format_args!(
            "the .npy header is malformed: {}",
            excerpt(bytes[text_start..].trim_ascii())
        ))
    })
}

/// Keeps from `npyz` what it cannot take: nesting, which costs it exponential time, lengths whose
/// product overflows, and the `L` that Python 2 put after them.
fn prepare_text(text: &mut [u8]) -> Result<()> {
    if text.iter().filter(|byte| b"{[(".contains(byte)).count() > 2 {
        return Err(Error::input(
            "structured arrays and dates are not supported; save plain numbers, a file for each field",
        ));
    }
    for at in 1..text.len() {
        if text[at] == b'L' && text[at - 1].is_ascii_digit() {
            text[at] = b' ';
        }
    }
    let shape = text.split(|byte| b"([".contains(byte)).nth(1).unwrap_or_default();
    let shape = String::from_utf8_lossy(shape.split(|byte| b")]".contains(byte)).next().unwrap_or_default());
    let mut lengths = shape.split(',').map(str::trim).filter(|length| !length.is_empty());
    match lengths.try_fold(1u64, |product, length| product.checked_mul(length.parse::<u64>().ok()?.max(1))) {
        Some(_) => Ok(()),
        None => Err(Error::input(format_args!("the shape ({}) is impossible", excerpt(shape.as_bytes())))),
    }
}

/// The type, and whether it is big-endian.
fn element_type(header: &NpyHeader) -> Result<(DType, bool)> {
    let descr = header.dtype().descr();
    let code = descr.trim_matches('\'');
    let dtype =
        DType::ALL.into_iter().find(|dtype| code.get(1..) == Some(dtype.npy_code())).ok_or_else(|| {
            let (code, names) = (excerpt(code.as_bytes()), DType::ALL.map(DType::name).join(", "));
            Error::input(format_args!(
                "the type {code} is not supported; convert it with astype to one of {names}"
            ))
        })?;
    Ok((dtype, code.starts_with('>')))
}

/// Reorders data whose first axis varies fastest.
fn to_row_major(array: &HostArray) -> Result<HostArray> {
    let mut result = HostArray::zeros(array.form.clone())?;
    match array.dtype().size() {
        _ if array.bytes.is_empty() => {}
        1 => reverse_axes::<1>(&array.bytes, &mut result.bytes, array.shape()),
        4 => reverse_axes::<4>(&array.bytes, &mut result.bytes, array.shape()),
        _ => reverse_axes::<8>(&array.bytes, &mut result.bytes, array.shape()),
    }
    Ok(result)
}

/// Swaps the first and last axes a few rows at a time, so that both sides use whole cache lines.
fn reverse_axes<const SIZE: usize>(from: &[u8], to: &mut [u8], shape: &[usize]) {
    const ROWS_AT_ONCE: usize = 16;
    let (from, to) = (from.as_chunks::<SIZE>().0, to.as_chunks_mut::<SIZE>().0);
    let [rows, middle @ .., columns] = shape else { return to.copy_from_slice(from) };
    let planes: usize = middle.iter().product();
    for from_plane in 0..planes {
        let reversed = |(to, from), length| (to * length + from % length, from / length);
        let (to_plane, _) = middle.iter().fold((0, from_plane), reversed);
        for top in (0..*rows).step_by(ROWS_AT_ONCE) {
            for column in 0..*columns {
                for row in top..(top + ROWS_AT_ONCE).min(*rows) {
                    to[(row * planes + to_plane) * columns + column] =
                        from[(column * planes + from_plane) * rows + row];
                }
            }
        }
    }
}
