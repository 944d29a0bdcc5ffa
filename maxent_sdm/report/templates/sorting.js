
// The table of species: a click on a heading sorts it, and the controls above it hide rows.
addEventListener("DOMContentLoaded", () => {
  const form = document.getElementById("filters"), table = document.querySelector("#species table");
  if (!form) return;
  const rows = [...table.tBodies[0].rows], headings = [...table.tHead.rows[0].cells];

  function sortBy(heading) {
    const sign = heading.ariaSort === "ascending" ? -1 : 1, cell = row => row.cells[heading.cellIndex];
    const compare = heading.cellIndex === 0
      ? (a, b) => sign * a.textContent.localeCompare(b.textContent, undefined, {numeric: true})
      : (a, b) => !a.dataset.value - !b.dataset.value || sign * (a.dataset.value - b.dataset.value);
    headings.forEach(each => each.ariaSort = null);
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    table.tBodies[0].append(...rows.toSorted((a, b) => compare(cell(a), cell(b))));
  }

  function filter() {
    const {species, concern, auc, shown} = form.elements;
    for (const row of rows) {
      const codes = row.dataset.concerns.split(" ").filter(Boolean);
      const named = row.cells[0].textContent.toLowerCase().includes(species.value.trim().toLowerCase());
      const concerned = {all: true, none: !codes.length, any: codes.length}[concern.value] ?? codes.includes(concern.value);
      const scored = !auc?.value || parseFloat(row.dataset.auc) >= auc.valueAsNumber;
      row.hidden = !(named && concerned && scored);
    }
    shown.value = `${rows.filter(row => !row.hidden).length} of ${rows.length} species`;
  }

  for (const heading of headings) {
    const button = Object.assign(document.createElement("button"), {textContent: heading.textContent});
    button.onclick = () => sortBy(heading);
    heading.replaceChildren(button);
  }
  form.oninput = filter;
  form.onsubmit = () => false;
  form.hidden = false;
  filter();
});
