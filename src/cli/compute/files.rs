//! Where the arrays of `wuscan compute` come from and go.

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Result, bail};
use wuscan::compute::HostArray;

use crate::cli::common::input;
use crate::cli::output::{Output, check_apart};

/// The array in each file. One that is named twice is read once, so it may be a pipe.
pub(super) fn read_all(paths: &[PathBuf]) -> Result<Vec<Rc<HostArray>>> {
    let mut arrays: Vec<Rc<HostArray>> = Vec::new();
    for path in paths {
        arrays.push(match paths.iter().zip(&arrays).find(|earlier| earlier.0 == path) {
            Some((_, array)) => Rc::clone(array),
            None => Rc::new(HostArray::read_npy(input(path))?),
        });
    }
    Ok(arrays)
}

/// The two sides of `NAME=FILE`.
pub(super) fn split_name(argument: &Path) -> Option<(String, PathBuf)> {
    let mut sides = argument.as_os_str().as_encoded_bytes().splitn(2, |&byte| byte == b'=');
    let (name, path) = (sides.next()?, sides.next()?);
    #[cfg(unix)]
    let path = <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(path);
    #[cfg(not(unix))]
    let path = str::from_utf8(path).ok()?;
    (!path.is_empty()).then(|| (String::from_utf8_lossy(name).into_owned(), path.into()))
}

/// The outputs of one operation. No file appears until all are written.
pub(super) struct Destinations(Vec<Output>);

impl Destinations {
    pub fn create(paths: &[&Path], inputs: &[PathBuf]) -> Result<Self> {
        check_apart(["-o", "--indices"], [0, 1].map(|index| paths.get(index).copied()))?;
        if paths.contains(&Path::new("-")) && std::io::stdout().is_terminal() {
            bail!("the result is a binary .npy array; name a file with -o, or pipe it");
        }
        Ok(Self(paths.iter().map(|path| Output::create(Some(path), inputs)).collect::<Result<_>>()?))
    }

    pub fn write(mut self, arrays: &[HostArray]) -> Result<()> {
        for (output, array) in self.0.iter_mut().zip(arrays) {
            array.write_npy(&mut *output)?;
            output.flush()?;
        }
        self.0.into_iter().try_for_each(Output::commit)
    }
}
