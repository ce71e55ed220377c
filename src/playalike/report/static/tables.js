// Sorts, searches and pages each .browser, and saves its CSV. Only the rows in view stay in the document.

const tables = (() => {
  const MOST_PRINTED = 1000;
  const collator = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" });
  const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const count = (number) => number.toLocaleString("en");

  function sortKey(cell) {
    const { value } = cell.dataset;
    if (value === undefined) return cell.textContent.trim();
    return value === "" ? null : Number(value);
  }

  // Blanks come last in both directions.
  function compare(a, b, direction) {
    if (a === null || b === null) return (a === null) - (b === null);
    return direction * (typeof a === "string" ? collator.compare(a, b) : a - b);
  }

  function save(text, name) {
    const link = document.createElement("a");
    // Without the byte-order mark, Excel garbles names that are not ASCII.
    link.href = URL.createObjectURL(new Blob(["\ufeff", text], { type: "text/csv" }));
    link.download = name;
    link.click();
  }

  function enliven(browser) {
    const body = browser.querySelector("tbody");
    const search = browser.querySelector("input");
    const status = browser.querySelector("[role=status]");
    const [previous, next] = browser.querySelectorAll("[data-turn]");
    const pageSize = Number(browser.dataset.pageSize);
    const rows = [...body.rows];
    const searchable = (row) =>
      [...row.querySelectorAll("th, .text")].map((cell) => cell.textContent).join(" ");
    const texts = new Map(rows.map((row) => [row, folded(searchable(row))]));
    let matching = rows;
    let first = 0;

    function show(from, size = pageSize) {
      const shown = matching.slice(from, from + size);
      body.replaceChildren(...shown);
      for (const row of shown) row.hidden = false;
      const range = `${count(from + 1)} to ${count(from + shown.length)} of ${count(matching.length)}`;
      status.textContent = shown.length === rows.length ? "" : shown.length ? range : "Nothing matches.";
      previous.hidden = next.hidden = matching.length <= pageSize;
      // Not `disabled`, which would drop the keyboard's focus.
      previous.ariaDisabled = from === 0;
      next.ariaDisabled = from + size >= matching.length;
    }

    function filter() {
      const wanted = folded(search.value.trim());
      matching = rows.filter((row) => texts.get(row).includes(wanted));
      show((first = 0));
    }

    function sortBy(heading) {
      const direction = heading.ariaSort === "ascending" ? -1 : 1;
      for (const other of heading.parentElement.cells) other.ariaSort = null;
      heading.ariaSort = direction > 0 ? "ascending" : "descending";
      const keys = new Map(rows.map((row) => [row, sortKey(row.cells[heading.cellIndex])]));
      rows.sort((a, b) => compare(keys.get(a), keys.get(b), direction));
      filter();
    }

    search.addEventListener("input", filter);
    browser.addEventListener("click", ({ target }) => {
      const button = target.closest("button");
      if (!button || button.ariaDisabled === "true") return;
      const { sort, turn, download } = button.dataset;
      if (sort !== undefined) sortBy(button.parentElement);
      if (turn) show((first += Number(turn) * pageSize));
      if (download) save(JSON.parse(browser.querySelector("script").textContent), download);
    });
    addEventListener("beforeprint", () => show(0, MOST_PRINTED));
    addEventListener("afterprint", () => show(first));
    filter();
    return () => matching;
  }

  const listings = [...document.querySelectorAll(".browser")].map(enliven);
  return { listedRows: () => listings.flatMap((listing) => listing()) };
})();
