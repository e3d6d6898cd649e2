//! The Snakemake workflow, on the local executor.

use crate::common::{Folder, Run, bundled};
use crate::with_samples;

fn snakemake(folder: &Folder, config: &str, flags: &str) -> Run {
    folder.write("config.yaml", config);
    let (tools, snakefile) = (bundled("target/venv/bin"), bundled("workflow/Snakefile"));
    folder.shell(&format!(
        "PATH=$PATH:'{tools}' snakemake -s '{snakefile}' --configfile config.yaml --cores 2 {flags} 2>&1"
    ))
}

#[track_caller]
fn succeeds(run: Run) -> String {
    assert_eq!(run.status, Some(0), "{}", run.stdout);
    run.stdout
}

#[test]
fn it_resumes_after_a_failed_job_and_gives_a_single_run_s_output() {
    let folder = with_samples();
    let (genome, reads) = (folder.read("samples/lambda.fa"), folder.read("samples/reads_1.fq.gz"));
    for name in ["a.fa", "B.fa", "a/it's {odd} $HOME.fa", "a-b.fa", "é.fa"] {
        folder.write(&format!("my genomes/{name}"), &genome);
    }
    folder.write("my genomes/empty.fa", "");
    folder.write("my genomes/reads.gz", &reads[..reads.len() / 2]);
    let config = "inputs: [my genomes/, ./samples/lambda.fa]\npatterns: samples/lambda-primers.tsv\n\
                  options: -m 2 -p GAATTC\nfiles_per_job: 2\noutput: out/hits.tsv\n";

    let failed = snakemake(&folder, config, "--keep-going");
    assert!(
        failed.status != Some(0) && failed.stdout.contains("my genomes/reads.gz: line"),
        "{}",
        failed.stdout
    );
    assert!(!folder.path("out/hits.tsv").exists());

    folder.write("my genomes/reads.gz", reads);
    let resumed = succeeds(snakemake(&folder, config, "--resources gpu=1"));
    assert_eq!(
        (resumed.matches("rule search:").count(), resumed.matches("gpu=1").count() >= 2),
        (1, true),
        "{resumed}"
    );
    let single = folder
        .shell("wuscan scan -f samples/lambda-primers.tsv -m 2 -p GAATTC 'my genomes/' ./samples/lambda.fa")
        .ok();
    assert!(single.lines().count() > 50);
    assert_eq!(String::from_utf8(folder.read("out/hits.tsv")).unwrap(), single);

    // Other options make other results.
    let changed = succeeds(snakemake(&folder, &config.replace("-m 2", "-m 1"), ""));
    assert_eq!(changed.matches("rule search:").count(), 4, "{changed}");
}

#[test]
fn captures_are_spread_too() {
    let folder = with_samples();
    (1..=3)
        .for_each(|day| folder.write(&format!("captures/{day}.pcap"), folder.read("samples/example.pcap")));
    for format in ["json", "count"] {
        let config = format!(
            "command: rules\ninputs: captures\npatterns: [patterns/example.rules]\nformat: {format}\nfiles_per_job: 2\ngpus: 0\noutput: {format}\n"
        );
        succeeds(snakemake(&folder, &config, ""));
        let single = folder.run(&format!("rules -r patterns/example.rules --format {format} captures")).ok();
        assert_eq!(String::from_utf8(folder.read(format)).unwrap(), single);
    }
}

#[test]
fn the_example_runs_and_mistakes_are_named() {
    let (folder, example) =
        (with_samples(), std::fs::read_to_string(bundled("workflow/example.yaml")).unwrap());
    succeeds(snakemake(&folder, &example, ""));
    assert!(folder.read("results/hits.tsv").starts_with(b"seqID\t"));
    for (old, new, words) in
        [("options:", "option:", "no setting `option`"), ("lambda.fa", "gone.fa", "gone.fa: no such file")]
    {
        let run = snakemake(&folder, &example.replace(old, new), "");
        assert!(run.status != Some(0) && run.stdout.contains(words), "{}", run.stdout);
    }
}
