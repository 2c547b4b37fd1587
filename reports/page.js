// Sorting by a column's heading. Cells without a number stay last in both directions.
for (const table of document.querySelectorAll("table:has(thead button)")) {
  const body = table.tBodies[0];
  const headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, column) => heading.addEventListener("click", () => {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of headings) other.removeAttribute("aria-sort");
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const text = (row) => row.cells[column].textContent;
    const value = (row) => Number(text(row).replace("inf", "Infinity"));
    const order = heading.classList.contains("number")
      ? (a, b) => isNaN(value(a)) - isNaN(value(b)) || sign * (value(a) - value(b)) || 0
      : (a, b) => sign * text(a).localeCompare(text(b), "en", { numeric: true });
    body.append(...[...body.rows].sort(order));
  }));
}

// A download is named after its section and its place there.
for (const section of document.querySelectorAll("section")) {
  section.querySelectorAll(".downloads").forEach((links, index) => {
    for (const link of links.children) {
      link.download = link.download.replace("table", `${section.id}-${index + 1}`);
    }
  });
}

// A line must not break between a number and its per cent sign.
const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
while (texts.nextNode()) {
  texts.currentNode.data = texts.currentNode.data.replace(/(\d) %/g, "$1\u00a0%");
}

// Paper cannot be unfolded.
addEventListener("beforeprint", () => {
  for (const folded of document.querySelectorAll("details")) folded.open = true;
});
