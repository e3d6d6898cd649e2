//! `wuscan completions`.

use std::io::Write;

use anyhow::Result;
use clap_complete::Shell;

use super::Status;

/// Print the tab completions for a shell
#[derive(clap::Args)]
#[command(after_help = "Examples:
  wuscan completions bash > ~/.local/share/bash-completion/completions/wuscan
  wuscan completions zsh > ~/.zfunc/_wuscan
  wuscan completions fish > ~/.config/fish/completions/wuscan.fish")]
pub struct Args {
    /// The shell that will read them
    shell: Shell,
}

pub(super) fn run(args: &Args, mut command: clap::Command) -> Result<Status> {
    // The generator panics if a write fails, which it cannot on a vector.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "wuscan", &mut script);
    std::io::stdout().write_all(&script)?;
    Ok(Status::Success)
}
