//! The manual's sessions give the output that it shows.

use crate::common::{Folder, bundled};

#[test]
fn the_recipes_run_on_the_bundled_samples() {
    let folder = Folder::new();
    folder.shell(&format!("ln -s {} {} .", bundled("samples"), bundled("patterns"))).ok();
    let page = std::fs::read_to_string(bundled("docs/recipes.md")).unwrap();
    let sessions: Vec<_> =
        page.split("```console\n").skip(1).map(|rest| rest.split_once("```").unwrap().0).collect();
    assert!(sessions.len() >= 5);
    for session in sessions {
        let script: Vec<_> = session.lines().filter_map(|line| line.strip_prefix("$ ")).collect();
        let shown: String = session.split_inclusive('\n').filter(|line| !line.starts_with("$ ")).collect();
        assert_eq!(folder.shell(&script.join("\n")).ok(), shown, "{script:?}");
    }
}
