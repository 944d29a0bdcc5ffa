// The tables of species: a click on a heading sorts its table, and the controls above them hide rows.
addEventListener("DOMContentLoaded", () => {
  const form = document.getElementById("filters"), rows = [...document.querySelectorAll(".species tbody tr")];
  if (!form) return;

  function sortBy(heading) {
    const sign = heading.ariaSort === "ascending" ? -1 : 1, cell = row => row.cells[heading.cellIndex];
    const body = heading.closest("table").tBodies[0];
    const compare = heading.cellIndex === 0
      ? (a, b) => sign * a.textContent.localeCompare(b.textContent, undefined, {numeric: true})
      : (a, b) => !a.dataset.value - !b.dataset.value || sign * (a.dataset.value - b.dataset.value);
    for (const each of heading.parentElement.cells) each.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    body.append(...[...body.rows].sort((a, b) => compare(cell(a), cell(b))));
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
    for (const each of document.querySelectorAll(".species")) each.hidden = !each.querySelector("tbody tr:not([hidden])");
    shown.value = `${rows.filter(row => !row.hidden).length} of ${rows.length} species`;
  }

  for (const heading of document.querySelectorAll(".species th")) {
    const button = Object.assign(document.createElement("button"), {textContent: heading.textContent});
    button.onclick = () => sortBy(heading);
    heading.replaceChildren(button);
  }
  form.oninput = filter;
  form.onsubmit = () => false;
  form.hidden = false;
  filter();
});
