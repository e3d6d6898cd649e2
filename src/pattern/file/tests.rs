use super::*;
use Alphabet::{Bytes, Dna, Protein};

/// The patterns as `name=letters`, or the error.
fn read(content: impl AsRef<[u8]>, alphabet: Alphabet) -> String {
    let mut set = PatternSet::default();
    let result = read_file(&mut set, content.as_ref(), alphabet, true);
    describe(&set, result)
}

fn describe(set: &PatternSet, result: Result<()>) -> String {
    let pattern = |i| format!("{}={}", String::from_utf8_lossy(set.name(i)), set.letters(i).escape_ascii());
    match result {
        Ok(()) => (0..set.len()).map(pattern).collect::<Vec<_>>().join(" "),
        Err(error) => format!("error: {error}"),
    }
}

/// Checks every case before failing. An expected error need only begin alike.
#[track_caller]
fn check<'a>(alphabet: Alphabet, cases: impl IntoIterator<Item = (&'a str, &'a str)>) {
    let mut wrong = String::new();
    for (content, expected) in cases {
        for line_end in ["\n", "\r\n", "\r"] {
            let found = read(content.replace('\n', line_end), alphabet);
            if found != expected && !(expected.starts_with("error") && found.starts_with(expected)) {
                wrong += &format!("{content:?} with {line_end:?}\n  gave {found}\n  not  {expected}\n");
                break;
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn saved_forms_read_like_the_clean_file() {
    let forms = [
        ">p1 first\nGAATTC\n>p2\nACGTRYAC\n",
        "; note\n\n> p1\tfirst\nGAA\nTTC \n\n>p2\nACG TRY\nAC",
        "My primers\n>p1\n5'-GAATTC-3'\n\">p2 a, b\"\nACGTRYAC\n",
        "p1\tGAATTC\np2\tACGTRYAC\n",
        "GAATTC,p1\nACGTRYAC,p2",
        "p1 GAATTC\np2    ACGTRYAC # note\n",
        "p1 GAA TTC\np2 5'- ACGT RYAC -3'\n",
        "Primer name  Primer sequence\np1  GAATTC\np2  ACGTRYAC\n",
        "\u{feff}Name;Sequence;Tm\np1;GAATTC;55,5\np2;ACGTRYAC;60,1\n",
        "sep=;\nName;Sequenz\np1;GAATTC\n;\np2;ACGTRYAC\n;\n",
        "Primer sequences, March,,\nExported 2024-03-01,,\n,,\nNo,Primer,DNA\n1,p1,GAATTC\n2,p2,ACGTRYAC\n",
        "Lab stock list\n\np1\tGAATTC\np2\tACGTRYAC\n",
        "Author:\tsomeone\np1\tGAATTC\np2\tACGTRYAC\n",
        "Bezeichnung;Basenfolge\np1;GAATTC\np2;ACGTRYAC\n",
        "name,DNA\np1,GAATTC\nname,DNA\np2,ACGTRYAC\n",
        "\"name\",\"sequence\",\"note\"\n\"p1\",\"GAATTC\",\"two\nlines, \"\"so\"\"\"\n\"p2\", \"ACGTRYAC\",\n",
        "\t\t\n\tID\tSequence (5′→3′)\tGC\n\tp1\t5′-GAA\u{a0}TTC-3′\t33\n\tp2 \t5’–ACG TRY AC–3’\t50\n",
        "# comment\nPAM\tGuide name\tGuideSeq\nNGG\tp1\tGAATTC\nNGG\tp2\tACGTRYAC\n",
        "```\n| Name | Sequence |\n|---|---|\n| p1 | GAATTC |\n| p2 | ACGTRYAC |\n```\n",
        "name,sequence,Tm\n-,-,°C\np1,GAATTC,18\np2,ACGTRYAC,24\nTotal,,42\n",
        "p1|GAATTC|R\np2|ACGTRYAC|R\n",
    ];
    check(Dna, forms.map(|form| (form, "p1=GAATTC p2=ACGTRYAC")));
}

#[test]
fn lists_and_names_that_are_valid_letters() {
    check(
        Dna,
        [
            ("acgt\nGGU\n\nN\n", "acgt=acgt GGU=GGU N=N"),
            ("TAG\nTAA\n", "TAG=TAG TAA=TAA"),
            ("DNA\nACGT\n", "ACGT=ACGT"),
            ("name\nACGT\n", "ACGT=ACGT"),
            ("sequence\nDNA\nACGT\n", "DNA=DNA ACGT=ACGT"),
            ("Sites, as of today\nSequence\nACGT,\nGGCC,\n", "ACGT=ACGT GGCC=GGCC"),
            ("ACG TAC GT\n\"GGCC\"\n", "ACGTACGT=ACGTACGT GGCC=GGCC"),
            ("A\tGAATTC\nB\tGGATCC\n", "A=GAATTC B=GGATCC"),
            ("GAATTCAA cat\nGGATCCAA dam\n", "cat=GAATTCAA dam=GGATCCAA"),
            ("GAATTCAA cat\nGGATCCAA tat\n", "error: line 1: spaces split the bases"),
            ("sequence,Tm\nGAATTC,18.5\n", "GAATTC=GAATTC"),
            ("GATA1\tWGATAR\n", "GATA1=WGATAR"),
            ("target1\tGAATTC\n", "target1=GAATTC"),
            ("primer\tGAATTC\nb\tGGATCC\n", "primer=GAATTC b=GGATCC"),
            ("forward\tGAATTC\nreverse\tGGATCC\n", "forward=GAATTC reverse=GGATCC"),
            ("forward GAATTC\nreverse GGATCC\n", "forward=GAATTC reverse=GGATCC"),
            ("site\tGAT\nprobe\tGGA\n", "site=GAT probe=GGA"),
            ("name,sequence\nGATA,TATA\n,GGCC\n", "GATA=TATA GGCC=GGCC"),
            ("\"my primer\" GAATTC\n", "my primer=GAATTC"),
            ("GATA\tTATA\n", "error: line 1: columns 1 and 2 could both"),
            (
                "gene,forward,reverse\nx,ACGTACGTACGT,GGCCGGCCGGCC\n",
                "error: line 2: columns 2 and 3 could both",
            ),
            ("Data\nACGT\n", "error: line 1: \"Data\" could be a heading"),
        ],
    );
}

#[test]
fn a_mistyped_row_is_never_passed_over() {
    check(
        Dna,
        [
            ("GAXTTC\nACGT\n", "error: line 1: 'X' in \"GAXTTC\" is not a DNA letter"),
            ("Forward primer: GAA TTC GGA\nGGATCCGGA\n", "error: line 1: columns 1 and 3"),
            ("Primer,GAA TTC\nCAT,GGA TCC\n", "error: line 1: columns 1 and 2"),
            ("MKLVEF\nACGT\n", "error: line 1: 'L'"),
            ("GAA TXC\nACGT\n", "error: line 1: 'X'"),
            ("p1\tGAXTTC\np2\tACGT\n", "error: line 1: 'X'"),
            ("primer\tGAXTTC\nprobe\tACGT\n", "error: line 1: 'X'"),
            ("primer\tGXT\nprobe\tACGT\n", "error: line 1: 'X'"),
            ("primer GAXTTC\nprobe ACGT\n", "error: line 1: 'X'"),
            ("forward XXZZ\nreverse ACGT\n", "error: line 1: 'X'"),
            ("p1\thello\np2\tACGT\n", "error: line 1: 'e'"),
            ("A\tGAXTTC\nB\tGGATCC\n", "error: line 1: 'X'"),
            ("name,seq\nprimer,oops\np2,ACGT\n", "error: line 2: 'o'"),
            ("GAXTTC\nsequence\nACGT\n", "error: line 1: 'X'"),
            ("p1,\np2,ACGT\n", "error: line 1: \"p1\" has no sequence in column 2"),
            ("p1,ACGT\np2,AC,GT\np3,ACGT\n", "error: line 2: \"p2 AC GT\" has more columns"),
            ("p1,ACGT,\"5 inch\np2,GGCC,x\n", "error: line 1: a quotation mark"),
            ("p1,ACGT,\"a\nb\"\np2,GGC3\n", "error: line 3: '3'"),
            ("ACGT\nACGT\nАCGT\n", "error: line 3: 'А' (U+0410)"),
            ("3'-ACGT-5'\n", "error: line 1: \"3'-ACGT-5'\" is written 3' to 5'"),
            ("ACGT\n>p\nACGT\n", "error: line 1: \"ACGT\" stands before"),
            (">p\nACGT\nAC-GT\n", "error: line 3: '-'"),
            (">p\n>q\nACGT\n", "error: line 1: the record \"p\" has no sequence"),
            ("name,sequence\n", "error: line 1: there is a header but no pattern"),
            ("Primer name,Sequence,Tm\n", "error: line 1: there is a header but no pattern"),
            ("name,sequence\np1,ACGT\n,,GGCC\n", "error: line 3: \"GGCC\" has no sequence"),
            ("ACGT\nACGTACGTACGTACGTAXGTACGTACGTACGTACGTACGT\n", "error: line 2: 'X'"),
            ("# nothing\n\n", "error: the file holds no patterns"),
            ("PK\x03\x04", "error: this is a spreadsheet"),
        ],
    );
}

#[test]
fn protein_columns_are_chosen_on_evidence() {
    check(
        Protein,
        [
            ("MKLV\nrgd\n", "MKLV=MKLV rgd=rgd"),
            ("Peptide\nMKLV\n", "MKLV=MKLV"),
            ("My peptides\nsequence\nPEPTIDE\nMKLV\n", "PEPTIDE=PEPTIDE MKLV=MKLV"),
            ("p1\tPEPTIDE\np2\tMKLV\n", "p1=PEPTIDE p2=MKLV"),
            ("flag DYKDDDDK\nMyc EQKLISEEDL\n", "flag=DYKDDDDK Myc=EQKLISEEDL"),
            ("RGD,Integrin\nKDEL,ER retention\n", "Integrin=RGD ER retention=KDEL"),
            ("NAME\tSEQUENCE\tMASS\nINTEGRIN\tRGD\t346\n", "INTEGRIN=RGD"),
            ("protein,peptide\nAlbumin,LVNEVTEFAK\n", "Albumin=LVNEVTEFAK"),
            ("MKLVAAGGSS TTKK\n", "MKLVAAGGSSTTKK=MKLVAAGGSSTTKK"),
            ("INTEGRIN\tRGD\n", "error: line 1: columns 1 and 2 could both"),
            ("PEPTIDE\nMKLV\n", "error: line 1: \"PEPTIDE\" could be a heading"),
            ("TYPE\nMKLV\n", "error: line 1: \"TYPE\" could be a heading"),
            ("MK1V\nMKLV\n", "error: line 1: '1'"),
            ("FLAG\tDYK1DDDK\n", "error: line 1"),
        ],
    );
}

#[test]
fn large_files_keep_their_order_and_line_numbers() {
    let mut random = fastrand::Rng::with_seed(2);
    let patterns: Vec<String> =
        (0..500).map(|_| (0..20).map(|_| ['A', 'C', 'G', 'T'][random.usize(..4)]).collect()).collect();
    for (row, shown, bad_line) in [(">n@\n$\n", "n@=$", 1001), ("$\r\n", "$=$", 501), ("n@,$\n", "n@=$", 501)]
    {
        let fill = |form: &str| -> Vec<String> {
            let one =
                |(i, letters): (usize, &String)| form.replace('@', &i.to_string()).replace('$', letters);
            patterns.iter().enumerate().map(one).collect()
        };
        let (text, mut set) = (fill(row).concat(), PatternSet::default());
        set.push(b"first", b"A");
        let result = read_file(&mut set, text.as_bytes(), Dna, false);
        assert_eq!(describe(&set, result), format!("first=A {}", fill(shown).join(" ")));
        assert!(read(text + "ACXT\n", Dna).starts_with(&format!("error: line {bad_line}: 'X'")));
    }
}

#[test]
fn encodings() {
    let text = "né\t5’-ACG\u{a0}T-3’\r\n";
    for mark in ["\u{feff}", ""] {
        let units: Vec<u16> = format!("{mark}{text}").encode_utf16().collect();
        for order in [u16::to_le_bytes, u16::to_be_bytes] {
            assert_eq!(read(units.iter().copied().flat_map(order).collect::<Vec<u8>>(), Dna), "né=ACGT");
        }
    }
    assert_eq!(read(encoding_rs::WINDOWS_1252.encode(text).0, Dna), "né=ACGT");
}

#[test]
fn byte_literals() {
    check(
        Bytes,
        [
            ("\u{feff}# a,b \n\n>c\n", "# a,b =# a,b  >c=>c"),
            ("a\\x41\\\\\\t", "aA\\\t=aA\\\\\\t"),
            ("a\n\\x4g\n", "error: line 2: \"\\x4g\" is not an escape"),
            ("a\\", "error: line 1"),
        ],
    );
    assert_eq!(read(b"\xff\xfea\0\r\0\n\0b\0", Bytes), "a=a b=b");
    assert!(read(b"\xff\xfeab\n", Bytes).ends_with("=\\xff\\xfeab"));
}

#[test]
fn single_values_and_limits() {
    let one = |pattern: &str, alphabet| {
        let mut set = PatternSet::default();
        let result = read_one(&mut set, b"n", pattern.as_bytes(), alphabet, false);
        describe(&set, result)
    };
    assert_eq!(one("5'-acG T-3'", Dna), "n=acGT");
    assert_eq!(one("a\\x41 ", Bytes), "n=a\\\\x41 ");
    for alphabet in [Dna, Protein, Bytes] {
        assert_eq!(one("", alphabet), "error: the pattern is empty");
        let longest = "A".repeat(MAX_PATTERN_LETTERS);
        assert_eq!(one(&longest, alphabet), format!("n={longest}"));
        assert!(read(format!("A\n{longest}A"), alphabet).starts_with("error: line 2: the pattern is longer"));
    }
    assert!(read(format!(">{}\nA", "n".repeat(MAX_NAME_BYTES + 1)), Dna).contains("name is longer"));
}

#[test]
fn random_text_gives_valid_patterns_or_an_error() {
    let pieces: Vec<&str> =
        "ACGT/acg/N/name/sequence/DNA/p1/,/;/\t/ /\"/\n/\n/\r/>/#/5'-/-3’/é/sep=/\u{feff}"
            .split('/')
            .collect();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..3000 {
        let text: String = (0..random.usize(..14)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        for alphabet in [Dna, Protein] {
            let mut set = PatternSet::default();
            if read_file(&mut set, text.as_bytes(), alphabet, false).is_ok() {
                assert!(
                    (0..set.len()).flat_map(|i| set.letters(i)).all(|&letter| alphabet.allows(letter)),
                    "{text:?}"
                );
            }
        }
    }
}
