//! Tells column headings and titles from data.

use super::letters::Letters;
use super::text::is_blank;

/// What a heading says its column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Heading {
    /// "Sequence (5'-3')".
    Sequence,
    /// "Primer": over sequences in some tables and over names in others.
    Either,
    /// "Primer name".
    Name,
    /// "Sequence length".
    Other,
}

const SEQUENCE_WORDS: &str =
    "seq sequence séquence sequenz secuencia sequenza sequência sekvens sekwencja 序列 配列";
const EITHER_WORDS: &str = "pattern motif site recognition primer oligo oligonucleotide probe adapter adaptor \
    barcode index guide spacer protospacer target kmer mer dna rna cdna mrna grna sgrna crrna sirna mirna base \
    nucleotide peptide protein epitope amino residue forward reverse query";
const NAME_WORDS: &str = "name id identifier label accession enzyme gene nom nombre nome naam";
const OTHER_WORDS: &str =
    "length len size count number type note comment description source reference position";

fn is_listed(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|known| word == known || word.strip_suffix('s') == Some(known))
}

/// The meaning of a cell, if it is a known heading. `primer1` and `seq_2` are names, not headings.
pub(super) fn heading(cell: &str) -> Option<Heading> {
    if cell.len() > 200 {
        return None;
    }
    let text = spaced(cell);
    let has = |list| text.split(|letter: char| !letter.is_alphanumeric()).any(|word| is_listed(list, word));
    let numbered = cell.ends_with(|letter: char| letter.is_ascii_digit()) && !cell.contains('5');
    match () {
        () if numbered => None,
        () if has(OTHER_WORDS) => Some(Heading::Other),
        () if has(SEQUENCE_WORDS) && !has("name id identifier") => Some(Heading::Sequence),
        () if has(NAME_WORDS) => Some(Heading::Name),
        () if has(EITHER_WORDS) => Some(Heading::Either),
        () => None,
    }
}

/// Lower case, with `PrimerSeq` as two words. `sgRNA` stays one.
fn spaced(cell: &str) -> String {
    let (mut text, mut word_length, mut after_lower) = (String::new(), 0, false);
    for letter in cell.chars() {
        if letter.is_uppercase() && after_lower && word_length >= 3 {
            text.push(' ');
            word_length = 0;
        }
        text.extend(letter.to_lowercase());
        word_length = if letter.is_alphabetic() { word_length + 1 } else { 0 };
        after_lower = letter.is_lowercase();
    }
    text
}

/// Whether a cell is a sequence, perhaps mistyped, that cannot be taken for a heading.
pub(super) fn is_data(cell: &str, letters: &Letters) -> bool {
    letters.is_convincing(cell) && heading(cell).is_none() && !is_capitalised(cell)
}

/// Whether text is surely words, and so is safe to pass over above the data.
pub(super) fn is_title(text: &str, letters: &Letters) -> bool {
    let words =
        || text.split(|letter| is_blank(letter) || ",;|".contains(letter)).filter(|word| !word.is_empty());
    let is_word = |word: &str| {
        let english = word.chars().filter(|letter| letter.is_alphabetic()).count() >= 3;
        heading(word).is_some() || (english && (is_capitalised(word) || !letters.resembles_sequence(word)))
    };
    // Short words such as "that" and "2024" turn up in titles, but a long run of letters does not.
    let is_sequence =
        |word: &str| is_data(word, letters) && (word.len() >= 8 || letters.count(word) > 0 && word != "data");
    let is_codon = |word: &str| word.len() == 3 && word.bytes().all(|letter| b"ACGTU".contains(&letter));
    let has_codons = words().zip(words().skip(1)).any(|(first, second)| is_codon(first) && is_codon(second));
    if words().any(is_sequence) || has_codons {
        return false;
    }
    heading(text).is_some() || (words().count() > 1 && words().any(is_word) && !is_data(text, letters))
}

/// Whether the text is a word such as `Data`.
pub(super) fn is_capitalised(text: &str) -> bool {
    let mut rest = text.chars();
    rest.next().is_some_and(char::is_uppercase)
        && (3..=20).contains(&text.len())
        && rest.all(|letter| letter.is_lowercase() || is_blank(letter))
}
