// A click on a heading sorts by that column, and a second click turns the order round.
const words = new Intl.Collator("en", { numeric: true });
for (const heading of document.querySelectorAll(".sortable th")) {
  heading.addEventListener("click", () => {
    const body = heading.closest("table").tBodies[0];
    const isNumber = heading.classList.contains("number");
    const wasAscending = heading.getAttribute("aria-sort") === "ascending";
    const ascending = heading.hasAttribute("aria-sort") ? !wasAscending : !isNumber;
    const rows = [...body.rows].map((row) => [row.cells[heading.cellIndex].textContent, row]);
    const compare = isNumber ? (a, b) => a.replaceAll(",", "") - b.replaceAll(",", "") : words.compare;
    rows.sort(([a], [b]) => (ascending ? compare(a, b) : compare(b, a)));
    body.append(...rows.map(([, row]) => row));
    for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
  });
}
