//! The parts that pages share. Whatever a user wrote reaches a page only as [`Text`].

use std::fmt::{self, Display, Write};

use crate::error::Error;

/// The longest name or message that is shown whole, in bytes.
const MAX_TEXT: usize = 300;
const MAX_PROBLEMS: usize = 100;

/// Appends formatted markup to a [`Page`].
macro_rules! put {
    ($page:expr, $($format:tt)*) => { $page.put(format_args!($($format)*)) };
}
pub(super) use put;

/// Enough of a name for [`Text`] to show.
pub(super) fn shortened(text: &[u8]) -> Vec<u8> {
    text[..text.len().min(MAX_TEXT + 1)].to_vec()
}

/// Bytes, shown as text in an element or a quoted attribute.
pub(super) struct Text<T>(pub T);

impl<T: AsRef<[u8]>> Display for Text<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let whole = self.0.as_ref();
        for part in whole[..whole.len().min(MAX_TEXT)].utf8_chunks() {
            for letter in part.valid().chars() {
                match letter {
                    '<' | '>' | '&' | '"' | '\'' => write!(f, "&#{};", u32::from(letter))?,
                    _ if letter.is_control() => write!(f, "\\x{:02x}", u32::from(letter))?,
                    _ => f.write_char(letter)?,
                }
            }
            part.invalid().iter().try_for_each(|byte| write!(f, "\\x{byte:02x}"))?;
        }
        f.write_str(if whole.len() > MAX_TEXT { "…" } else { "" })
    }
}

/// A number with its thousands apart.
pub(super) struct Count(pub u64);

impl Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            0..1000 => write!(f, "{}", self.0),
            number => write!(f, "{},{:03}", Self(number / 1000), number % 1000),
        }
    }
}

/// A number of things, such as `1 hit` or `2,000 hits`.
pub(super) struct Many(pub u64, pub &'static str);

impl Display for Many {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}{}", Count(self.0), self.1, if self.0 == 1 { "" } else { "s" })
    }
}

pub(super) enum Cell<'a> {
    Words(&'a [u8]),
    /// In a typeface of fixed width.
    Letters(&'a [u8]),
    /// A number that names something.
    Id(u64),
    Number(u64),
    /// A number with a bar, and the number that fills the bar.
    Share(u64, u64),
}

pub(super) struct Page(String);

impl Page {
    pub fn new(title: &str, headline: &[Many]) -> Self {
        let mut page = Self(String::new());
        put!(page, "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n");
        let policy = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";
        put!(page, "<meta http-equiv=\"Content-Security-Policy\" content=\"{policy}\">\n");
        put!(page, "<meta name=\"viewport\" content=\"width=device-width\"><title>{title}</title>\n");
        put!(
            page,
            "<style>\n{}</style></head>\n<body><h1>{title}</h1><ul id=\"totals\">",
            include_str!("page.css")
        );
        for many in headline {
            let words = many.to_string();
            let (number, thing) = words.split_once(' ').unwrap_or_default();
            put!(page, "<li><b>{number}</b> {thing}</li>");
        }
        put!(page, "</ul>\n");
        page
    }

    pub fn put(&mut self, markup: fmt::Arguments) {
        // Writing to a string cannot fail.
        _ = self.0.write_fmt(markup);
    }

    pub fn section(&mut self, id: &str, title: &str, fill: impl FnOnce(&mut Self)) {
        put!(self, "<section id=\"{id}\"><h2>{title}</h2>\n");
        fill(self);
        put!(self, "</section>\n");
    }

    /// Says that a list is not whole, if it is not. `which` describes those that are shown.
    pub fn note_cap(&mut self, shown: usize, of: Many, which: &str) {
        if (shown as u64) < of.0 {
            put!(self, "<p class=\"note\">Of {of}, these are the {} {which}.</p>\n", Count(shown as u64));
        }
    }

    /// A table that a click on a heading sorts. A heading that starts with `#` is over numbers.
    pub fn table<'a, const N: usize>(
        &mut self,
        headings: [&str; N],
        rows: impl IntoIterator<Item = [Cell<'a>; N]>,
    ) {
        put!(self, "<div class=\"scroll\"><table class=\"sortable\"><thead><tr>");
        for heading in headings {
            match heading.strip_prefix('#') {
                Some(heading) => put!(self, "<th class=\"number\"><button>{heading}</button></th>"),
                None => put!(self, "<th><button>{heading}</button></th>"),
            }
        }
        put!(self, "</tr></thead><tbody>\n");
        for row in rows {
            put!(self, "<tr>");
            row.into_iter().for_each(|cell| self.cell(cell));
            put!(self, "</tr>\n");
        }
        put!(self, "</tbody></table></div>\n");
    }

    fn cell(&mut self, cell: Cell) {
        match cell {
            Cell::Words(text) => put!(self, "<td>{}</td>", Text(text)),
            Cell::Letters(text) => put!(self, "<td class=\"letters\">{}</td>", Text(text)),
            Cell::Id(id) => put!(self, "<td class=\"number\">{id}</td>"),
            Cell::Number(number) => put!(self, "<td class=\"number\">{}</td>", Count(number)),
            Cell::Share(number, most) => {
                let share = 100.0 * number as f64 / most.max(1) as f64;
                put!(self, "<td class=\"number share\" style=\"--share:{share:.1}%\">{}</td>", Count(number));
            }
        }
    }

    pub fn problems<'a>(&mut self, problems: impl Iterator<Item = &'a Error> + Clone) {
        let count = problems.clone().count();
        if count > 0 {
            self.section("problems", "Faults and warnings", |page| {
                page.note_cap(count.min(MAX_PROBLEMS), Many(count as u64, "message"), "first");
                put!(page, "<ul>");
                problems
                    .take(MAX_PROBLEMS)
                    .for_each(|problem| put!(page, "<li>{}</li>", Text(problem.to_string())));
                put!(page, "</ul>");
            });
        }
    }

    pub fn finish(mut self) -> String {
        let (version, script) = (env!("CARGO_PKG_VERSION"), include_str!("sort.js"));
        put!(self, "<footer>wuscan {version}</footer>\n<script>\n{script}</script></body></html>\n");
        self.0
    }
}
