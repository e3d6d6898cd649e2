//! Looking at a page in headless Chromium.

use serde_json::Value;

use crate::common::Folder;

/// What a page's script can call: the text of the elements that a selector picks, and of a table's cells.
const HELPERS: &str = "
    const all = (selector) => [...document.querySelectorAll(selector)];
    const texts = (selector) => all(selector).map((it) => it.textContent);
    const rows = (section) => all(`#${section} tbody tr`).map((row) => [...row.cells].map((it) => it.textContent));";

/// Loads the page, and gives what the statements of `script` return there.
#[track_caller]
pub fn inspect(folder: &Folder, page: &str, script: &str) -> Value {
    let answer = format!("encodeURIComponent(JSON.stringify((() => {{ {HELPERS} {script} }})()))");
    let probe = format!("<script>document.documentElement.textContent = '@' + {answer} + '@'</script>");
    folder.write("probed.html", [folder.read(page), probe.into_bytes()].concat());
    // Chromium's sandbox refuses to run as root.
    let run = folder.shell(
        r#"timeout 120 chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
            --disable-component-update --disable-sync --user-data-dir="$(mktemp -dp .)" $( ((EUID)) || echo --no-sandbox) \
            --dump-dom "file://$PWD/probed.html""#,
    );
    let encoded = run.stdout.strip_suffix("@</html>\n").and_then(|dom| dom.rsplit('@').next());
    let mut pieces = encoded.unwrap_or_else(|| panic!("the script failed: {run:?}")).split('%');
    let mut json = pieces.next().unwrap().as_bytes().to_vec();
    for piece in pieces {
        json.push(u8::from_str_radix(&piece[..2], 16).unwrap());
        json.extend(piece[2..].bytes());
    }
    serde_json::from_slice(&json).unwrap()
}
