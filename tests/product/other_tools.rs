//! The output goes through the tools that people have.

use crate::with_samples;

#[test]
fn bedtools_finds_the_matched_letters_at_the_bed_rows() {
    let folder = with_samples();
    let scan = "wuscan scan --set restriction-enzymes -p GATTACAGAT -m 1 g.fa";
    let extracted = folder.shell(&format!(
        "cp samples/lambda.fa g.fa; {scan} --format bed > hits.bed
         bedtools getfasta -s -tab -fi g.fa -bed hits.bed 2> /dev/null | cut -f 2"
    ));
    let matched = folder.shell(&format!("{scan} | tail -n +2 | cut -f 7")).ok();
    assert!(matched.lines().count() > 10_000);
    assert_eq!(extracted.ok(), matched);
    // `merge` refuses rows that are out of order.
    assert_eq!(folder.shell("wuscan scan -p GAATTC --format bed g.fa | bedtools merge | wc -l; bedtools merge -i hits.bed > /dev/null").ok(), "5\n");
}

#[test]
fn seqkit_reads_the_filtered_reads_and_picks_the_same() {
    let folder = with_samples();
    for flags in ["", "-v", "-m 1"] {
        let ours = folder.shell(&format!(
            "wuscan filter {flags} -p AGATCGGAAGAG -o kept.fq.gz samples/reads_1.fq.gz; seqkit seq kept.fq.gz"
        ));
        let theirs =
            folder.shell(&format!("seqkit grep -s {flags} -p AGATCGGAAGAG samples/reads_1.fq.gz")).ok();
        assert!(theirs.lines().count() > 40, "{flags}");
        assert_eq!(ours.ok(), theirs, "{flags}");
    }
}

#[test]
fn seqkit_locate_gives_the_first_seven_columns() {
    let folder = with_samples();
    let ours = folder.shell("wuscan scan -p GGATCC -p GGTCTC samples/lambda.fa | cut -f 1-7 | sort").ok();
    assert_eq!(ours, folder.shell("seqkit locate -p GGATCC -p GGTCTC samples/lambda.fa | sort").ok());
    assert_eq!(ours.lines().count(), 1 + 10 + 2);
}

#[test]
fn jq_filters_the_alerts_as_it_does_eve() {
    let filter = r#"select(.event_type == "alert" and .dest_port == 53) | [.src_ip, .proto, .alert.signature_id, .alert.signature] | @tsv"#;
    let run = with_samples().shell(&format!(
        "wuscan rules --set example-rules --format json samples/example.pcap | jq -r '{filter}'"
    ));
    assert_eq!(run.ok(), "10.0.0.5\tUDP\t1000008\tLookup of a blocked domain\n");
}
