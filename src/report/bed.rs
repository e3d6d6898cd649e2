//! The usual BED row, quickly. Dense hits spend more time being written than being found.

use super::escape::is_plain;

const MAX_FIELD: usize = 32;
const MAX_ROW: usize = 2 * MAX_FIELD + 48;

/// Appends the row if its fields are short and need no escape, and says whether it did.
/// `opening` is the record's name and a tab.
#[inline(always)]
pub(super) fn short_bed_row(
    out: &mut Vec<u8>,
    opening: &[u8],
    [start, end]: [u64; 2],
    name: &[u8],
    distance: u32,
    strand: u8,
) -> bool {
    if opening.len() > MAX_FIELD
        || name.len() > MAX_FIELD
        || end >= 10_000_000_000
        || distance > 9
        || !is_plain(name)
    {
        return false;
    }
    let before = out.len();
    out.extend_from_slice(&[b'\t'; MAX_ROW]);
    let mut row = Row { bytes: &mut out[before..], len: 0 };
    row.put(opening);
    for position in [start, end] {
        row.number(position);
        row.put_first(*b"\t", 1);
    }
    row.put(name);
    row.put_first([b'\t', b'0' + distance as u8, b'\t', strand, b'\n', 0, 0, 0], 5);
    let len = row.len;
    out.truncate(before + len);
    true
}

/// Writes in pieces of a fixed size, past the end if need be, and keeps its length in a register.
struct Row<'o> {
    bytes: &'o mut [u8],
    len: usize,
}

impl Row<'_> {
    #[inline(always)]
    fn put_first<const N: usize>(&mut self, bytes: [u8; N], count: usize) {
        self.bytes[self.len..][..N].copy_from_slice(&bytes);
        self.len += count;
    }

    #[inline(always)]
    fn put(&mut self, text: &[u8]) {
        match text.len() {
            2..4 => self.both_ends::<2>(text),
            4..8 => self.both_ends::<4>(text),
            8..16 => self.both_ends::<8>(text),
            16.. => self.both_ends::<16>(text),
            _ => text.iter().for_each(|&byte| self.put_first([byte], 1)),
        }
    }

    /// For N to 2N bytes.
    #[inline(always)]
    fn both_ends<const N: usize>(&mut self, text: &[u8]) {
        let (Some(&first), Some(&last)) = (text.first_chunk::<N>(), text.last_chunk::<N>()) else { return };
        self.put_first(first, text.len() - N);
        self.put_first(last, N);
    }

    /// For fewer than eleven digits.
    #[inline(always)]
    fn number(&mut self, value: u64) {
        let (high, low) = (value / 100_000_000, digits(value % 100_000_000));
        if high > 0 {
            let pair = [b'0' + high as u8 / 10, b'0' + high as u8 % 10];
            self.put_first([pair[usize::from(high < 10)], pair[1]], 1 + usize::from(high >= 10));
        }
        let zeros = if high > 0 { 0 } else { (low.trailing_zeros() / 8).min(7) };
        self.put_first(((low | 0x3030_3030_3030_3030) >> (8 * zeros)).to_le_bytes(), 8 - zeros as usize);
    }
}

/// Eight decimal digits, a byte each and the first lowest. It halves all the lanes at once, three times.
#[inline(always)]
fn digits(value: u64) -> u64 {
    let fours = (value / 10_000) | (value % 10_000) << 32;
    let hundreds = (fours * 10_486) >> 20 & 0x7F_0000_007F;
    let twos = hundreds | (fours - 100 * hundreds) << 16;
    let tens = (twos * 103) >> 10 & 0x000F_000F_000F_000F;
    tens | (twos - 10 * tens) << 8
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_read_as_format_would_write_them() {
        let mut random = fastrand::Rng::with_seed(11);
        let edges = (0..10).flat_map(|power| [10u64.pow(power) - 1, 10u64.pow(power)]);
        for start in edges.chain((0..20_000).map(|_| random.u64(..9_999_999_000) >> random.u32(..34))) {
            let text = |len: u64| "chr1_ABCDEFGHIJKLMNOPQRSTUVWXYZ23"[..len as usize].to_owned();
            let (opening, name, end) = (text(start % 32) + "\t", text(start % 33), start + 9);
            let mut out = b"kept".to_vec();
            assert!(short_bed_row(&mut out, opening.as_bytes(), [start, end], name.as_bytes(), 7, b'-'));
            assert_eq!(
                String::from_utf8(out).unwrap(),
                format!("kept{opening}{start}\t{end}\t{name}\t7\t-\n")
            );
        }
    }
}
