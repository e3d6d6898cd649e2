//! Output: the row formats, HTML pages, and files that appear only when complete.

pub(crate) mod alert;
mod bed;
mod compressor;
mod counts;
pub(crate) mod escape;
mod output_file;
pub(crate) mod page;
mod rows;
mod staged;
pub(crate) mod track;

pub use alert::AlertFormat;
pub(crate) use counts::Counts;
pub use output_file::OutputFile;
pub use rows::OutputFormat;
pub(crate) use rows::{Place, RowWriter, matched_letters};
