// A detail that was not written out is made from its row of the table's CSV, by filling in the template #brief.
// data-cell names the column to show, in d3's data-format if it is a number.
// data-needs names one without which an element is left out, and data-is the value that it must have.

const brief = (() => {
  let lines;
  // formulas.py puts an apostrophe before text that a spreadsheet would run.
  const restored = (text) => text.replace(/^'('*[=+\-@\t\r])/, "$1");

  return async (number) => {
    lines ??= tables.csv(document.querySelector(".browser")).then((text) => d3.csvParseRows(text));
    const { 0: columns, [number + 1]: cells } = await lines;
    const cell = (column) => cells[columns.indexOf(column)] ?? "";
    const filled = document.getElementById("brief").content.cloneNode(true);
    for (const element of filled.querySelectorAll("[data-needs]")) {
      const { needs, is } = element.dataset;
      if (is === undefined ? cell(needs) === "" : cell(needs) !== is) element.remove();
    }
    for (const element of filled.querySelectorAll("[data-cell]")) {
      const { format } = element.dataset;
      const text = cell(element.dataset.cell);
      element.textContent = text === "" ? "–" : format ? d3.format(format)(text) : restored(text);
    }
    return filled;
  };
})();
