//! Very long, very many and very degenerate patterns, and floods of hits.

use std::collections::{BTreeSet, HashMap};

use fastrand::Rng;

use crate::cases::letters;
use crate::common::Folder;
use crate::oracle::reverse_complement;
use crate::properties::assert_same_rows;

const ENGINES: [&str; 2] = ["cpu", "opencl"];

fn genome(random: &mut Rng, len: usize) -> (Folder, Vec<u8>) {
    let genome = letters(random, b"ACGT", len);
    (
        Folder::with(&[(
            "g.fa",
            &[&b">g\n"[..], &genome.chunks(70).collect::<Vec<_>>().join(&b'\n')].concat(),
        )]),
        genome,
    )
}

#[test]
fn the_longest_pattern_is_found_beside_the_shortest() {
    let (folder, genome) = genome(&mut Rng::with_seed(6), 230_000);
    let mut near_miss = genome[5..100_005].to_vec();
    near_miss[77_777] = if near_miss[77_777] == b'A' { b'C' } else { b'A' };
    folder.write(
        "long.fa",
        [&b">minus\n"[..], &reverse_complement(&genome[130_000..]), b"\n>near\n", &near_miss].concat(),
    );
    for engine in ENGINES {
        let bed = folder
            .run(&format!("scan -f long.fa -p A --format bed --engine {engine} --chunk-size 30K g.fa"))
            .ok();
        assert_eq!(bed.lines().count(), 1 + genome.iter().filter(|letter| b"AT".contains(letter)).count());
        assert!(bed.contains("g\t130000\t230000\tminus\t0\t-\n"));
        let bed = folder.run(&format!("scan -f long.fa -m 2 --format bed --engine {engine} g.fa")).ok();
        assert_eq!(bed, "g\t5\t100005\tnear\t1\t+\ng\t130000\t230000\tminus\t0\t-\n");
        let bed = folder.run(&format!("scan -f long.fa -e 1 -P --format bed --engine {engine} g.fa")).ok();
        assert_eq!(bed, "g\t5\t100005\tnear\t1\t+\n");
    }
}

/// Enough patterns for the parallel builder and its large tables, checked against a hash map.
#[test]
fn a_large_set_misses_nothing() {
    let random = &mut Rng::with_seed(7);
    let (folder, genome) = genome(random, 300_000);
    let pattern = |number: usize| match number % 3 {
        0 => genome[random.usize(..genome.len() - 40)..][..24 + number % 2 * 16].to_vec(),
        _ => letters(random, b"ACGT", 24),
    };
    let patterns: Vec<Vec<u8>> = (0..120_000).map(pattern).collect();
    folder.write("p.txt", patterns.join(&b'\n'));
    let mut needles: HashMap<Vec<u8>, Vec<(usize, char)>> = HashMap::new();
    for (number, pattern) in patterns.iter().enumerate() {
        needles.entry(pattern.clone()).or_default().push((number, '+'));
        needles.entry(reverse_complement(pattern)).or_default().push((number, '-'));
    }
    let mut expected = String::new();
    for start in 0..genome.len() {
        let mut here: Vec<_> = [24, 40]
            .iter()
            .filter_map(|len| needles.get(genome.get(start..start + len)?))
            .flatten()
            .collect();
        here.sort();
        for &(number, strand) in here {
            let pattern = std::str::from_utf8(&patterns[number]).unwrap();
            expected += &format!("g\t{start}\t{}\t{pattern}\t0\t{strand}\n", start + pattern.len());
        }
    }
    for engine in ENGINES {
        // From a pipe the size is unknown, and the planner builds for a large input.
        for input in ["g.fa", "<(cat g.fa)"] {
            assert_same_rows(
                &folder.shell(&format!("wuscan scan -f p.txt --format bed --engine {engine} {input}")).ok(),
                &expected,
                engine,
            );
        }
    }
}

/// Enough guides for seeds that allow errors and are looked up only beside a PAM.
#[test]
fn many_guides_miss_nothing() {
    let random = &mut Rng::with_seed(8);
    let (folder, genome) = genome(random, 12_000);
    let guide = |_| {
        let mut guide = genome[random.usize(..genome.len() - 20)..][..20].to_vec();
        (0..random.usize(..7))
            .for_each(|_| guide[random.usize(..20)] = *random.choice(b"ACGTACGTACGTN").unwrap());
        if random.bool() { reverse_complement(&guide) } else { guide }
    };
    let guides: Vec<Vec<u8>> = (0..1500).map(guide).collect();
    folder.write("p.txt", guides.join(&b'\n'));
    let mut expected = String::new();
    for (start, site) in genome.windows(23).enumerate() {
        let strands = [('+', site.to_vec()), ('-', reverse_complement(site))];
        let strands: Vec<_> = strands.iter().filter(|(_, site)| site.ends_with(b"GG")).collect();
        for (guide, (strand, site)) in
            guides.iter().flat_map(|guide| strands.iter().map(move |strand| (guide, strand)))
        {
            let distance =
                guide.iter().zip(site).filter(|&(letter, base)| letter != base && *letter != b'N').count();
            if distance <= 4 {
                expected += &format!(
                    "g\t{start}\t{}\t{}\t{distance}\t{strand}\n",
                    start + 23,
                    String::from_utf8_lossy(guide)
                );
            }
        }
    }
    assert!(expected.lines().count() > 50);
    for engine in ENGINES {
        let bed = folder
            .shell(&format!("cat g.fa | wuscan scan -f p.txt -m 4 --pam NGG --format bed --engine {engine}"))
            .ok();
        assert_same_rows(&bed, &expected, engine);
    }
}

/// Runs a script in which `measured` is `wuscan`, and returns its output and that process's peak MiB.
fn with_peak_memory(folder: &Folder, script: &str) -> (String, usize) {
    let output = folder.shell(&script.replace("measured", "command time -f %M -o peak wuscan")).ok();
    (output, String::from_utf8(folder.read("peak")).unwrap().trim().parse::<usize>().unwrap() / 1024)
}

#[test]
fn twenty_ns_do_not_blow_up_the_tables() {
    let (folder, genome) = genome(&mut Rng::with_seed(9), 50_000);
    let primer =
        |start: usize| [&genome[start..start + 10], &[b'N'; 20], &genome[start + 30..start + 40]].concat();
    folder.write("p.txt", (0..1000).map(|number| primer(40 * number)).collect::<Vec<_>>().join(&b'\n'));
    let (rows, peak) = with_peak_memory(&folder, "measured scan -f p.txt --format bed g.fa | wc -l");
    assert!(rows.trim() == "1000" && peak < 64, "{rows} rows, {peak} MiB");
}

#[test]
fn a_long_record_with_a_hit_at_every_position_takes_little_memory() {
    let script = "(echo '>a'; head -c 30000000 /dev/zero | tr '\\0' A) | measured scan -p AAAAAAAAAAAAAAAAAAAA -j 2 --format bed | wc -l";
    let (rows, peak) = with_peak_memory(&Folder::new(), script);
    assert!(rows.trim() == "29999981" && peak < 128, "{rows} rows, {peak} MiB");
}

#[test]
fn a_long_record_is_never_held_whole() {
    let script = "(echo '>a'; head -c 300000000 /dev/zero | tr '\\0' C; echo GATTACA) | measured scan -p GATTACA -j 2 --format bed";
    let (rows, peak) = with_peak_memory(&Folder::new(), script);
    assert!(rows == "a\t300000000\t300000007\tGATTACA\t0\t+\n" && peak < 64, "{rows}, {peak} MiB");
}

/// Far more hits than a hit buffer holds: in a chunk, and then at a single position.
#[test]
fn a_full_hit_buffer_splits_and_reruns() {
    let folder = Folder::with(&[
        ("long.fa", format!(">a\n{}\n", "A".repeat(40_000)).as_bytes()),
        ("short.fa", b">a\nAAAAA\n"),
    ]);
    folder.write("few.txt", "AAAA\n".repeat(40));
    folder.write("many.txt", "AAAA\n".repeat(600_000));
    for engine in ENGINES {
        for (args, rows, each) in [
            ("-f few.txt long.fa", 40, 39_997),
            ("-f few.txt -e 3 long.fa", 40, 39_997),
            ("-f many.txt short.fa", 600_000, 2),
        ] {
            let counts = folder.run(&format!("scan -P --format count --engine {engine} {args}")).ok();
            assert_eq!(
                counts.lines().filter(|row| row.ends_with(&format!("\t{each}"))).count(),
                rows,
                "{engine} {args}"
            );
        }
    }
}

/// Every word of two to four letters hits on both strands, so one chunk has 360,000 hits, with ties.
#[test]
fn hits_that_the_device_sorts_come_in_the_usual_order() {
    let (folder, genome) = genome(&mut Rng::with_seed(9), 60_000);
    let words: BTreeSet<&[u8]> = (2..=4).flat_map(|len| genome.windows(len)).collect();
    folder.write("words.txt", Vec::from_iter(words).join(&b'\n'));
    let [on_host, on_device] = ENGINES.map(|engine| {
        folder.run(&format!("scan -f words.txt --format bed --chunk-size 1M --engine {engine} g.fa")).ok()
    });
    assert_eq!(on_host.lines().count(), 2 * (59_999 + 59_998 + 59_997));
    assert_same_rows(&on_device, &on_host, "opencl beside cpu");
}
