//! Built-in sets, help, completions, man pages, the progress bar and colour.

use std::io::{Read, Write};
use std::process::{Command, Stdio};

use crate::common::{BINARY, Folder};
use crate::with_samples;

/// Every command, as the help of its parent lists it.
fn commands(folder: &Folder, parent: &str) -> Vec<String> {
    let help = folder.run(&format!("{parent} --help")).ok();
    let listed =
        help.split("Commands:\n").nth(1).unwrap_or_default().lines().take_while(|line| !line.is_empty());
    let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let children = names.filter(|name| !["", "help"].contains(name));
    let below = children.flat_map(|name| commands(folder, format!("{parent} {name}").trim()));
    [parent.to_owned()].into_iter().chain(below).collect()
}

#[test]
fn a_built_in_set_is_its_file() {
    let folder = with_samples();
    let listed = folder.run("sets").ok();
    for name in ["restriction-enzymes", "sequencing-adapters", "16s-primers"] {
        assert!(listed.contains(name));
        assert_eq!(
            folder.run(&format!("sets {name}")).ok().as_bytes(),
            folder.read(&format!("patterns/{name}.tsv"))
        );
        let [set, file] =
            [format!("--set {}", name.to_uppercase()), format!("-f patterns/{name}.tsv")].map(|it| {
                folder.run(&format!("scan -p ACGT {it} -p TTTT --format count samples/lambda.fa")).ok()
            });
        assert_eq!(set, file);
        folder.run(&format!("scan -f {name} samples/lambda.fa")).failed_with(&[&format!("--set {name}")]);
    }
    assert_eq!(
        folder.run("rules --set example-rules samples/example.pcap").ok(),
        folder.run("rules -r patterns/example.rules samples/example.pcap").ok()
    );
    assert!(folder.run("scan --set enzymes").stderr.contains("restriction-enzymes"));
}

#[test]
fn every_command_has_examples_and_a_man_page() {
    let folder = Folder::new();
    folder.run("man pages/man1").ok();
    let commands = commands(&folder, "");
    assert!(commands.len() >= 15 && commands.contains(&"compute eval".into()), "{commands:?}");
    for command in commands {
        let help = folder.run(&format!("{command} --help")).ok();
        let examples: Vec<_> = help.split_once("\nExamples:\n").expect(&command).1.lines().collect();
        assert!(examples.iter().all(|line| line.starts_with("  ")), "{command}: {examples:?}");
        assert!(examples.iter().any(|line| line.contains(format!("wuscan {command}").trim())), "{command}");

        let name = format!("wuscan {command}").trim().replace(' ', "-");
        let page = folder.shell(&format!("LC_ALL=C MANWIDTH=200 man --warnings -M pages {name}")).ok();
        let shown = page.split_once("\nEXAMPLES\n").expect(&name).1;
        examples.iter().for_each(|example| assert!(shown.contains(example.trim()), "{shown}"));
    }
}

#[test]
fn completions_offer_flags_and_their_values() {
    let folder = Folder::new();
    let complete = |words: &str| {
        let setup = format!("COMP_WORDS=(wuscan {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))");
        let call = r#"_wuscan wuscan "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}""#;
        folder.shell(&format!("source <(wuscan completions bash); {setup}; {call}")).ok()
    };
    assert_eq!(complete("scan --circ"), "--circular\n");
    assert_eq!(complete("filter --set seq"), "sequencing-adapters\n");
    for shell in ["zsh", "fish", "powershell", "elvish"] {
        assert!(folder.run(&format!("completions {shell}")).ok().contains("no-midstream"), "{shell}");
    }
}

/// Runs a shell command on a terminal, and shows `watch` all that is on it so far until that is satisfied.
/// Only then does the command's descriptor 3 come to its end.
fn on_a_terminal(folder: &Folder, command: &str, no_color: &str, watch: impl Fn(&str) -> bool) -> String {
    folder.shell("rm -f gate; mkfifo gate").ok();
    let mut child = Command::new("script")
        .args(["-qec", &format!("exec 3< gate; stty cols 120 rows 24; {command}"), "/dev/null"])
        .envs([("TERM", "xterm"), ("SHELL", "/bin/bash"), ("W", BINARY)])
        .env_remove("NO_COLOR")
        .envs((!no_color.is_empty()).then_some(("NO_COLOR", no_color)))
        .current_dir(folder.root())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .expect("`script` is installed");
    let mut gate = Some(std::fs::File::create(folder.path("gate")).unwrap());
    // It fails if the command has no use for it and is over already.
    _ = gate.as_mut().unwrap().write_all(b">a\nGATTACA\n>b\n");
    let (mut screen, mut piece) = (String::new(), [0; 4096]);
    while let count @ 1.. = child.stdout.as_mut().unwrap().read(&mut piece).unwrap() {
        screen += &String::from_utf8_lossy(&piece[..count]);
        gate.take_if(|_| watch(&screen));
    }
    assert!(child.wait().unwrap().success(), "{screen:?}");
    screen
}

const CYAN: &str = "\x1b[36m";

#[test]
fn a_long_run_shows_its_progress_on_a_terminal() {
    let folder = with_samples();
    let scan = "timeout --foreground 60 $W scan -p GATTACA --format bed <&3";
    let coloured = on_a_terminal(&folder, scan, "", |screen| screen.contains("B/s"));
    assert!(coloured.starts_with("a\t0\t7\tGATTACA") && coloured.contains("14 B read"), "{coloured:?}");
    assert!(coloured.contains(CYAN) && coloured.ends_with("\x1b[2K"), "{coloured:?}");
    assert!(!on_a_terminal(&folder, scan, "1", |screen| screen.contains("B/s")).contains(CYAN));

    // A reader that waits holds the scan up, and the size of the files is known.
    let held_up = "timeout --foreground 60 $W scan -p A samples/lambda.fa samples/reads_1.fq.gz | { cat <&3; cat; } > rows";
    let with_total = on_a_terminal(&folder, held_up, "1", |screen| screen.contains(" left"));
    let bytes = folder.read("samples/lambda.fa").len() + folder.read("samples/reads_1.fq.gz").len();
    assert!(with_total.contains(&format!("of {:.2} kB", bytes as f64 / 1000.0)), "{with_total:?}");
}

#[test]
fn there_is_no_bar_where_it_is_not_wanted() {
    let folder = Folder::new();
    let slow = "{ sleep 2; echo text; } | $W scan -p absent --format bed";
    let runs = format!("{slow} --no-progress & {slow} 2> log & {slow} -q; wait");
    assert_eq!(
        (on_a_terminal(&folder, &runs, "", |_| true), folder.read("log")),
        (String::new(), Vec::new())
    );
}

#[test]
fn help_is_styled_unless_no_color_is_set() {
    let folder = Folder::new();
    assert!(on_a_terminal(&folder, "$W --help", "", |_| true).contains('\x1b'));
    assert!(!on_a_terminal(&folder, "$W --help", "1", |_| true).contains('\x1b'));
}

#[test]
fn progress_ends_at_the_size_of_the_files() {
    let folder = with_samples();
    folder.shell("mkdir in; cd in; for n in 1 2 3 4 5 6 7 8; do cat ../samples/lambda.fa; done > a; gzip -k a; bgzip -c a > b; echo A > c").ok();
    let size: usize =
        ["a", "a.gz", "b", "c"].iter().map(|name| folder.read(&format!("in/{name}")).len()).sum();
    for chunk_size in [0, 1000] {
        let (mut patterns, mut options, progress) =
            (wuscan::Patterns::new(), wuscan::Options::default(), wuscan::Progress::default());
        patterns.add("", "GAATTC");
        options.resources.chunk_size = chunk_size;
        let inputs = [wuscan::Input::path(folder.path("in")).counted_in(&progress)];
        let summary =
            wuscan::Search::new(patterns, options).scan(inputs, wuscan::OutputFormat::Bed, std::io::sink());
        assert_eq!(
            (summary.unwrap().found, progress.read(), progress.total()),
            (240, size as u64, Some(size as u64))
        );
    }
}
