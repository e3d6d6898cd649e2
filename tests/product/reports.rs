//! The pages of `--report`.

use serde_json::json;

use crate::browser::inspect;
use crate::common::Folder;
use crate::{wire, with_samples};

const MARKUP: &str =
    "</title></td><img/src=x/onerror=document.title='run'><script>document.title='run'</script>&amp'";

#[test]
fn a_scan_s_page_shows_the_hits_and_sorts_them() {
    let folder = Folder::with(&[
        ("a.fa", format!(">one\nGATTACA{}TGTAATC\n>two\nGATTACT\n", "C".repeat(986)).as_bytes()),
        ("b.fa", format!(">three\n{}\n", "AGGAGGAC".repeat(1200)).as_bytes()),
        ("p.tsv", b"name\tsequence\nfilm\tGATTACA\nribosome\tAGGAGGAC\nnowhere\tCGCGCGCGCG\n"),
    ]);
    let job = "scan -f p.tsv -m 1 a.fa b.fa gone.fa";
    let with_page = folder.run(&format!("{job} --report page.html")).failed_with(&["gone.fa"]);
    assert_eq!(with_page, folder.run(job).stdout);
    let seen = inspect(
        &folder,
        "page.html",
        "const sorted = (column) => (all('#patterns th')[column].click(), rows('patterns').map((row) => row[4] + row[2]));
         const first = all('svg')[0], left = (bar) => Math.round(100 * (bar.getBoundingClientRect().left - first.getBoundingClientRect().left) / first.clientWidth);
         return [texts('#totals li'), texts('#problems li'), texts('figcaption b'), texts('figure:first-child title'),
                 [...first.querySelectorAll('g')].map(left), all('.heat tbody td').map((it) => it.title), texts('#absent'),
                 rows('patterns'), sorted(4), sorted(4), sorted(2).slice(0, 1)];",
    );
    let expected = json!([
        ["1,203 hits", "3 patterns", "2 files", "3 sequences", "10,607 letters"],
        ["gone.fa: No such file or directory"],
        ["one", "two", "three"],
        ["1 to 4: 1 hit (1 plus, 0 minus)", "993 to 996: 1 hit (0 plus, 1 minus)"],
        [0, 99],
        ["3 hits", "0 hits", "0 hits", "1,200 hits"],
        ["1 pattern without a hit: nowhere"],
        [
            ["ribosome", "AGGAGGAC", "+", "0", "1,200"],
            ["film", "GATTACA", "+", "0", "1"],
            ["film", "GATTACA", "+", "1", "1"],
            ["film", "GATTACA", "-", "0", "1"]
        ],
        ["1,200+", "1+", "1+", "1-"],
        ["1+", "1+", "1-", "1,200+"],
        ["1-"]
    ]);
    assert_eq!(seen, expected);
}

#[test]
fn markup_in_names_stays_text() {
    let (folder, file) = (Folder::new(), "in/<i>\"x\".fa");
    folder.write(file, format!(">{MARKUP}\nGATTACA\n"));
    folder.write("in/plain.fa", b">\xff\x1b\nGATTACA\n");
    folder.write("p.fa", format!(">{MARKUP}\nGATTACA\n"));
    folder.run("scan -f p.fa --report page.html in").ok();
    let seen = inspect(
        &folder,
        "page.html",
        "return [document.title, all('img, script, [src], [href]').length, texts('figcaption b'), texts('.heat th'), rows('patterns')[0][0]];",
    );
    // The two scripts are the page's own and this test's.
    assert_eq!(seen, json!(["wuscan scan", 2, [MARKUP, r"\xff\x1b"], [MARKUP, file, "in/plain.fa"], MARKUP]));
}

#[test]
fn the_page_of_rules_shows_alerts_hosts_and_skipped_rules() {
    let rules = format!(
        "alert udp any any -> any any (msg:\"{MARKUP}\"; content:\"a\"; priority:1; sid:7;)
         alert udp any any -> any any (msg:\"rare\"; content:\"b\"; sid:3;)
         alert udp any any -> any any (<b>bold; sid:9;)"
    );
    let packets = [(0, &b"a"[..]), (1, b"a"), (3600, b"ab")]
        .map(|(time, text)| wire::record(time, &wire::udp(text), 28 + text.len()));
    let capture = [wire::pcap(wire::RAW, &[]), packets.concat()].concat();
    let folder = Folder::with(&[("r", rules.as_bytes()), ("c.pcap", &capture)]);
    assert_eq!(
        folder.run("rules -r r --report page.html c.pcap").stdout,
        folder.run("rules -r r c.pcap").stdout
    );
    let seen = inspect(
        &folder,
        "page.html",
        "return [document.title, all('img, script, td b').length, texts('#totals li'), texts('#timeline title'),
                 rows('signatures'), rows('hosts'), rows('skipped')];",
    );
    let expected = json!([
        "wuscan rules",
        2,
        ["4 alerts", "2 signatures", "1 capture", "2 loaded rules", "1 skipped rule"],
        ["2023-11-14 22:13:00 UTC: 2 alerts", "2023-11-14 23:13:00 UTC: 2 alerts"],
        [["7", MARKUP, "", "1", "3"], ["3", "rare", "", "3", "1"]],
        [["10.0.0.1", "4", "0", "4"], ["192.0.2.1", "0", "4", "4"]],
        [["r", "3", "9", "unsupported keyword `<b>bold`"]]
    ]);
    assert_eq!(seen, expected);
}

#[test]
fn a_page_is_the_same_whatever_does_the_work() {
    let folder = with_samples();
    for job in [
        "scan --set restriction-enzymes samples/lambda.fa samples/reads_1.fq.gz",
        "scan -p GTTACGGGGCGG -e 2 --circular --format count samples/lambda.fa samples/lambda.fa",
        "scan -p GTTACGGGGCGG -m 3 --circular samples/lambda.fa",
        "scan -p e -p root samples/example.pcap patterns/example.rules",
        "rules --set example-rules samples/example.pcap",
    ] {
        let pages = ["-j 1", "-j 3 --chunk-size 333", "--engine opencl --chunk-size 5K"]
            .map(|flags| folder.run(&format!("{job} {flags} -o /dev/null --report -")).ok());
        assert!(pages[0].contains("<g>") && pages.iter().all(|page| *page == pages[0]), "{job}");
    }
}

#[test]
fn pages_stay_small_however_much_goes_by() {
    let folder = Folder::new();
    let reads = "yes $'>read\\nGATTACAGATTACA' 2> /dev/null | head -n 4000000";
    let capped = "set +o pipefail; ulimit -Sd 150000";
    folder
        .shell(&format!("{capped}; {reads} | wuscan scan -j 2 -p GATTACA --format count --report reads.html"))
        .ok();

    let mut capture = wire::pcap(wire::RAW, &[]);
    for number in 0..400_000u32 {
        let mut packet = wire::udp(b"a");
        packet[12..16].copy_from_slice(&(0x6400_0000 + number).to_be_bytes());
        capture.extend(wire::record(number, &packet, packet.len()));
    }
    folder.write("c.pcap", capture);
    folder.write("r", r#"alert udp any any -> any any (content:"a"; sid:1;)"#);
    folder.shell(&format!("{capped}; wuscan rules -j 2 -r r --format count --report hosts.html c.pcap")).ok();
    folder
        .shell(&format!(
            "{capped}; ulimit -Sd 220000; wuscan scan -j 2 -p a --format count --report flows.html c.pcap"
        ))
        .ok();
    for (page, words) in [
        ("reads.html", ["<b>4,000,000</b> hits", "Of 2,000,000 sequences, these are the 60"]),
        (
            "hosts.html",
            [">192.0.2.1</td><td class=\"number\">0</td><td class=\"number\">400,000<", "too many hosts"],
        ),
        ("flows.html", ["<b>400,000</b> hits", "too many flows"]),
    ] {
        let page = String::from_utf8(folder.read(page)).unwrap();
        assert!(page.len() < 100_000 && words.iter().all(|words| page.contains(words)), "{words:?}");
    }
}
