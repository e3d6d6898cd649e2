//! What the fuzz targets share.

#[path = "../../tests/rules/wire.rs"]
pub mod wire;

use std::io::Cursor;
use std::sync::LazyLock;

use wuscan::{AlertFormat, EngineChoice, Input, Inspection, RuleLoader, RuleSet};

pub fn input(bytes: &[u8]) -> Input {
    Input::reader("input", Cursor::new(bytes.to_vec()))
}

/// Rules that make every parser do all its work.
pub static EVERY_BUFFER: LazyLock<RuleSet> = LazyLock::new(|| {
    let mut loader = RuleLoader::default();
    loader.strict = true;
    loader.load([input(include_bytes!("../every-buffer.rules"))]).unwrap()
});

/// Runs rules over a capture. With `compare`, it also checks that the prefilter, the threads and the
/// chunk size change nothing, which takes far longer.
pub fn inspect(rules: &RuleSet, capture: &[u8], compare: bool) {
    let run = |prefilter, threads, chunk_size| {
        let (mut inspection, mut alerts) = (Inspection::new(rules), Vec::new());
        (inspection.prefilter, inspection.max_inflate) = (prefilter, 1 << 18);
        let resources = &mut inspection.resources;
        (resources.engine, resources.threads, resources.chunk_size) =
            (EngineChoice::Cpu, threads, chunk_size);
        let summary = inspection.run([input(capture)], AlertFormat::Json, &mut alerts).unwrap();
        (String::from_utf8(alerts).unwrap(), summary.faults)
    };
    let plain = run(false, 1, 1 << 16);
    if compare {
        assert_eq!(plain, run(true, 2, 200));
    }
}
