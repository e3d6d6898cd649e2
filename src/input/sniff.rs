//! Telling an input's format and alphabet from its first bytes.

use super::recode::{FromCr, FromUtf16};
use super::source::{Peek, Source};
use crate::alphabet::Alphabet;

/// The sequence letters that decide between DNA and protein.
const SAMPLE_LETTERS: usize = 2048;
/// Enough of them when a pipe stalls and its hits should not wait, even if their line has not ended.
const FEWEST_LETTERS: usize = 8;
/// How far to look for them.
const MAX_HEAD: usize = 4 << 20;
const UTF8_BOM: &[u8] = b"\xef\xbb\xbf";

/// How an input is laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum InputFormat {
    /// Records that start with `>`.
    Fasta,
    /// Reads with qualities.
    Fastq,
    /// One stream of bytes.
    Raw,
    /// A pcap or pcapng capture.
    Pcap,
}

/// An input that is ready to parse.
pub(crate) struct Sniffed {
    pub source: Source,
    pub format: InputFormat,
    /// None if it has no letters to tell by.
    pub alphabet: Option<Alphabet>,
}

pub(crate) fn sniff(mut source: Source, forced: Option<InputFormat>) -> Sniffed {
    if let Some(format @ (InputFormat::Raw | InputFormat::Pcap)) = forced.or_else(|| capture(&mut source)) {
        return Sniffed { source, format, alphabet: Some(Alphabet::Bytes) };
    }
    let mut last_peek = Peek::More;
    loop {
        let head = source.head();
        let is_all = last_peek == Peek::End || head.len() >= MAX_HEAD;
        let (encoding, bom_len) = encoding_rs::Encoding::for_bom(head).unwrap_or((encoding_rs::UTF_8, 0));
        let wide = encoding != encoding_rs::UTF_8;
        let narrowed = wide.then(|| encoding.decode_without_bom_handling(&head[bom_len..head.len() & !1]).0);
        let text = narrowed.as_ref().map_or(&head[bom_len..], |text| text.as_bytes());

        let could_be_bom =
            head.len() < 3 && [UTF8_BOM, b"\xff\xfe", b"\xfe\xff"].iter().any(|bom| bom.starts_with(head));
        let format = forced.or_else(|| format_of(text, is_all)).filter(|_| is_all || !could_be_bom);
        if format == Some(InputFormat::Raw) || format.is_none() && is_all {
            let alphabet = (!text.trim_ascii().is_empty()).then_some(Alphabet::Bytes);
            return Sniffed { source, format: InputFormat::Raw, alphabet };
        }
        if let Some(format) = format {
            let sample = sample(text, format);
            let will_do = last_peek == Peek::Stalled && is_telling(&sample, text.ends_with(b"\n"));
            if is_all || will_do || sample.len() >= SAMPLE_LETTERS {
                let cr_only = line_end(text) == b'\r';
                let cancel = source.cancel.clone();
                if wide {
                    source = Source::of_reader(FromUtf16::new(source, encoding), &cancel);
                } else {
                    source.skip(bom_len);
                }
                if cr_only {
                    source = Source::of_reader(FromCr(source), &cancel);
                }
                return Sniffed {
                    source,
                    format,
                    alphabet: (!sample.is_empty()).then(|| Alphabet::of_sequence(&sample)),
                };
            }
        }
        last_peek = source.peek();
    }
}

/// Whether so few letters leave little doubt about the alphabet.
fn is_telling(sample: &[u8], line_has_ended: bool) -> bool {
    let is_base = |letter: &u8| b"ACGTUN".contains(&letter.to_ascii_uppercase());
    let clear = sample.len() >= 30
        || sample.iter().all(is_base)
        || Alphabet::of_sequence(sample) == Alphabet::Protein;
    clear && sample.len() >= if line_has_ended { 1 } else { FEWEST_LETTERS }
}

/// What a raw input seems to be, if it is a container whose content a scan cannot see.
pub(crate) fn container(head: &[u8]) -> Option<&'static str> {
    let signatures: [(usize, &[u8], _); 3] = [
        (0, b"PK\x03\x04", "a zip archive"),
        (257, b"ustar", "a tar archive"),
        (0, b"BAM\x01", "a BAM file"),
    ];
    signatures
        .iter()
        .find(|(at, signature, _)| head.get(*at..).is_some_and(|rest| rest.starts_with(signature)))
        .map(|known| known.2)
}

fn capture(source: &mut Source) -> Option<InputFormat> {
    while crate::net::is_capture(source.head()).is_none() && source.peek() != Peek::End {}
    crate::net::is_capture(source.head())?.then_some(InputFormat::Pcap)
}

/// CR or LF. One CR inside a first line that ends in LF is what appending text to a CRLF header leaves.
fn line_end(text: &[u8]) -> u8 {
    let text = text.trim_ascii_start();
    let first_lf = memchr::memchr(b'\n', text);
    let first_line = &text[..first_lf.unwrap_or(text.len())];
    let mut later = first_line.split(|&byte| byte == b'\r').skip(1).filter(|it| !it.trim_ascii().is_empty());
    let more_lines = first_lf.is_some_and(|at| !text[at..].trim_ascii().is_empty());
    let is_cr =
        later.next().is_some_and(|second| !more_lines || is_sequence(second) || later.next().is_some());
    if is_cr { b'\r' } else { b'\n' }
}

/// The lines that are not blank, trimmed.
fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let end = line_end(text);
    text.split(move |&byte| byte == b'\n' || byte == end)
        .map(<[u8]>::trim_ascii)
        .filter(|line| !line.is_empty())
}

fn is_sequence(line: &[u8]) -> bool {
    line.iter().all(|byte| byte.is_ascii_alphabetic() || b".-*".contains(byte))
}

/// The same, perhaps numbered and in blocks of one length. Words are not.
fn is_sequence_in_blocks(line: &[u8]) -> bool {
    // The last two are the bytes of a no-break space.
    let is_gap =
        |byte: &u8| byte.is_ascii_whitespace() || byte.is_ascii_digit() || b"\xc2\xa0".contains(byte);
    let blocks: Vec<_> = line.split(is_gap).filter(|block| !block.is_empty()).collect();
    let is_even = |pair: &[&[u8]]| pair[0].len() == blocks[0].len() && pair[1].len() <= blocks[0].len();
    blocks.iter().all(|block| is_sequence(block))
        && (blocks.windows(2).all(is_even) || line.iter().all(|byte| b"ACGTUNacgtun \xc2\xa0".contains(byte)))
}

/// None if more text is needed to tell.
fn format_of(text: &[u8], is_all: bool) -> Option<InputFormat> {
    let mut lines = lines(text);
    let first = lines.next()?;
    Some(match first[0] {
        // Quoted mail and Markdown start with "> " too.
        b'>' if first.starts_with(b"> ") => match lines.find(|line| line[0] != b'>') {
            Some(line) if !is_sequence_in_blocks(line) => InputFormat::Raw,
            Some(_) => InputFormat::Fasta,
            None => return is_all.then_some(InputFormat::Fasta),
        },
        b'>' => InputFormat::Fasta,
        b';' | b'#'
            if lines.find(|line| !b";#".contains(&line[0]))?[0] == b'>'
                && is_sequence_in_blocks(lines.next()?) =>
        {
            InputFormat::Fasta
        }
        // SAM files and batch scripts start with @ too.
        b'@' => match lines.next() {
            Some(second) if second[0] == b'+' || is_sequence(second) => InputFormat::Fastq,
            Some(second) if second[0] != b'@' && lines.next().is_some_and(|third| third[0] == b'+') => {
                InputFormat::Fastq
            }
            Some(_) => InputFormat::Raw,
            None => return is_all.then_some(InputFormat::Fastq),
        },
        _ => InputFormat::Raw,
    })
}

/// The first sequence letters.
fn sample(text: &[u8], format: InputFormat) -> Vec<u8> {
    let mut after_header = false;
    let sequence_lines = lines(text).filter(|line| match format {
        InputFormat::Fastq => std::mem::replace(&mut after_header, line[0] == b'@') && is_sequence(line),
        _ => !b">;#".contains(&line[0]),
    });
    sequence_lines.flatten().copied().filter(u8::is_ascii_alphabetic).take(SAMPLE_LETTERS).collect()
}
