//! `wuscan man`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

use super::Status;

/// Write a man page for each command
#[derive(clap::Args)]
#[command(after_help = "Examples:
  wuscan man ~/.local/share/man/man1
  man wuscan-scan")]
pub struct Args {
    /// Where the pages go; it is created if need be
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub(super) fn run(args: &Args, command: clap::Command) -> Result<Status> {
    let mut command = command.disable_help_subcommand(true);
    command.build();
    std::fs::create_dir_all(&args.folder)
        .and_then(|()| write_pages(&command, &args.folder))
        .with_context(|| format!("cannot write to {}", args.folder.display()))?;
    Ok(Status::Success)
}

fn write_pages(command: &clap::Command, folder: &Path) -> std::io::Result<()> {
    // The generator would run the examples together as one paragraph.
    let closing = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    let (notes, examples) = closing.split_once("Examples:\n").unwrap_or((&closing, ""));
    let man = Man::new(command.clone().after_help(None::<&str>))
        .source(concat!("wuscan ", env!("CARGO_PKG_VERSION")));
    let (mut page, mut roff) = (Vec::new(), Roff::new());
    man.render(&mut page)?;
    if !notes.is_empty() {
        roff.control("SH", ["NOTES"]).text([roman(notes.trim())]);
    }
    roff.control("SH", ["EXAMPLES"]).control("nf", []);
    examples.lines().for_each(|example| _ = roff.text([roman(example.trim())]));
    page.write_all(roff.control("fi", []).to_roff().as_bytes())?;
    std::fs::write(folder.join(man.get_filename()), page)?;
    command.get_subcommands().try_for_each(|subcommand| write_pages(subcommand, folder))
}
