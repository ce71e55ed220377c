// Sorts, searches and pages each .browser, and saves its CSV. Only the rows in view stay in the document.

const tables = (() => {
  const MOST_PRINTED = 1000;
  const collator = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" });
  const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const count = (number) => number.toLocaleString("en");

  const ESCAPES = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&#34;": '"', "&#39;": "'" };
  const textOf = (html) => html.replace(/<[^>]*>/g, "").replace(/&[#\w]+;/g, (escape) => ESCAPES[escape]);
  const sortKey = (value, text) => (value === undefined ? text().trim() : value === "" ? null : Number(value));

  function shownRow(element) {
    const { cells } = element;
    return {
      element: () => element,
      opens: element.querySelector("[data-opens]")?.dataset.opens,
      text: folded([...element.querySelectorAll("th, .text")].map((cell) => cell.textContent).join(" ")),
      key: (column) => sortKey(cells[column].dataset.value, () => cells[column].textContent),
    };
  }

  // Parsing 10,000 rows takes seconds, so one stays as its template wrote it until it comes into view.
  function packedRow(html) {
    const cells = html.match(/<t[hd]\b.*?<\/t[hd]>/gs);
    let element;
    return {
      element: () => (element ??= Object.assign(document.createElement("tbody"), { innerHTML: html }).rows[0]),
      opens: html.match(/data-opens="(\d+)"/)?.[1],
      text: folded(textOf(cells.filter((cell) => /^<t(h|d class="text")/.test(cell)).join(" "))),
      key: (column) => sortKey(cells[column].match(/data-value="(.*?)"/)?.[1], () => textOf(cells[column])),
    };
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

  const csv = (browser) => unpacked(browser.querySelector("[data-csv]").textContent);

  function enliven(browser) {
    const body = browser.querySelector("tbody");
    const search = browser.querySelector("input");
    const status = browser.querySelector("[role=status]");
    const [previous, next] = browser.querySelectorAll("[data-turn]");
    const pageSize = Number(browser.dataset.pageSize);
    const later = browser.querySelector("[data-rows]");
    let rows = [...body.rows].map(shownRow);
    let matching = rows;
    let first = 0;
    let loading = later && load();
    const onceLoaded = (act) => (loading ? loading.then(act) : act());

    async function load() {
      rows = rows.concat((await unpacked(later.textContent)).map(packedRow));
      loading = null;
      filter();
    }

    function show(from, size = pageSize) {
      const shown = matching.slice(from, from + size).map((row) => row.element());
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
      matching = rows.filter((row) => row.text.includes(wanted));
      show((first = 0));
    }

    function sortBy(heading) {
      const direction = heading.ariaSort === "ascending" ? -1 : 1;
      for (const other of heading.parentElement.cells) other.ariaSort = null;
      heading.ariaSort = direction > 0 ? "ascending" : "descending";
      const keys = new Map(rows.map((row) => [row, row.key(heading.cellIndex)]));
      rows.sort((a, b) => compare(keys.get(a), keys.get(b), direction));
      filter();
    }

    search.addEventListener("input", () => onceLoaded(filter));
    browser.addEventListener("click", ({ target }) => {
      const button = target.closest("button");
      if (!button || button.ariaDisabled === "true") return;
      const { sort, turn, download } = button.dataset;
      if (sort !== undefined) onceLoaded(() => sortBy(button.parentElement));
      if (turn) onceLoaded(() => show((first += Number(turn) * pageSize)));
      if (download) csv(browser).then((text) => save(text, download));
    });
    addEventListener("beforeprint", () => show(0, MOST_PRINTED));
    addEventListener("afterprint", () => show(first));
    filter();
    if (loading) status.textContent = "Loading the rest…";
    return () => matching;
  }

  const listings = [...document.querySelectorAll(".browser")].map(enliven);
  return { csv, listedRows: () => listings.flatMap((listing) => listing()) };
})();
