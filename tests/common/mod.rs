//! Running the built binary, for every test suite.

#![allow(dead_code, reason = "each suite uses a different part")]

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_wuscan");

/// A file of the project's own.
pub fn bundled(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

#[derive(Debug)]
pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command, stdin: &[u8]) -> Self {
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = piped.spawn().unwrap_or_else(|error| panic!("cannot run {piped:?}: {error}"));
        let mut pipe = child.stdin.take().unwrap();
        let output = std::thread::scope(|scope| {
            // The child may well exit without reading it all.
            scope.spawn(move || _ = pipe.write_all(stdin));
            child.wait_with_output().unwrap()
        });
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { status: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    /// The output of a run that had nothing to complain of.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!((self.status, self.stderr.as_str()), (Some(0), ""));
        self.stdout
    }

    /// The output of a run that exited 2 with one message, which has all these words.
    #[track_caller]
    pub fn failed_with(self, words: &[&str]) -> String {
        assert_eq!((self.status, self.stderr.lines().count()), (Some(2), 1), "{self:?}");
        words.iter().for_each(|word| assert!(self.stderr.contains(word), "no {word:?} in {:?}", self.stderr));
        self.stdout
    }
}

/// A scratch directory that commands run in.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn with(files: &[(&str, &[u8])]) -> Self {
        let folder = Self::new();
        files.iter().for_each(|(name, content)| folder.write(name, content));
        folder
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn names(&self) -> Vec<String> {
        let mut names: Vec<_> = self
            .root()
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }

    /// `wuscan` with these arguments, which are split at spaces.
    pub fn command(&self, args: &str) -> Command {
        let mut command = Command::new(BINARY);
        command.current_dir(self.root()).args(args.split_whitespace());
        command
    }

    pub fn run(&self, args: &str) -> Run {
        self.pipe(b"", args)
    }

    pub fn pipe(&self, stdin: &[u8], args: &str) -> Run {
        Run::of(&mut self.command(args), stdin)
    }

    /// A shell script, with `wuscan` on its path.
    pub fn shell(&self, script: &str) -> Run {
        let path =
            format!("{}:{}", Path::new(BINARY).parent().unwrap().display(), std::env::var("PATH").unwrap());
        Run::of(
            Command::new("bash")
                .args(["-euo", "pipefail", "-c", script])
                .env("PATH", path)
                .current_dir(self.root()),
            b"",
        )
    }

    /// Runs `wuscan` on the Oclgrind simulator, and checks that it found no race or bad access.
    #[track_caller]
    pub fn run_under_oclgrind(&self, args: &str) -> String {
        let runtime = ["/usr/lib/oclgrind", "/usr/lib", "/usr/local/lib"]
            .map(|folder| Path::new(folder).join("liboclgrind-rt.so"));
        let runtime = runtime.iter().find(|path| path.exists()).expect("oclgrind is installed");
        let mut command = Command::new("oclgrind");
        command.args(["--data-races", "--log", "oclgrind.log", BINARY]).args(args.split_whitespace());
        let output = Run::of(command.env("OPENCL_DYLIB_PATH", runtime).current_dir(self.root()), b"").ok();
        assert_eq!(String::from_utf8_lossy(&self.read("oclgrind.log")), "");
        output
    }
}
