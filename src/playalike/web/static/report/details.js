// Opens a detail in the dialog. Details are HTML that the templates escaped and page.py packed.

(() => {
  const dialog = document.getElementById("detail");
  if (!dialog) return;
  const article = dialog.querySelector("article");
  const steps = dialog.querySelectorAll("[data-step]");
  const packs = document.getElementById("detail-packs");
  const packSize = Number(dialog.dataset.packSize);
  let parsedPacks;
  let current;

  async function fragment(number) {
    parsedPacks ??= JSON.parse(packs.textContent);
    const html = (await unpacked(parsedPacks[Math.floor(number / packSize)]))[number % packSize];
    return html === null ? brief(number) : document.createRange().createContextualFragment(html);
  }

  // The detail before or after this one, as the table is now sorted and searched.
  function neighbour(step) {
    const order = tables.listedRows().map((row) => Number(row.opens));
    const place = order.indexOf(current);
    return place < 0 ? undefined : order[place + step];
  }

  async function open(number) {
    current = number;
    const detail = await fragment(number);
    if (number !== current) return;
    article.replaceChildren(detail);
    for (const button of steps) button.ariaDisabled = neighbour(Number(button.dataset.step)) === undefined;
    if (!dialog.open) dialog.showModal();
    charts.drawWithin(article);
  }

  document.addEventListener("click", ({ target }) => {
    const opener = target.closest("[data-opens]");
    if (opener) open(Number(opener.dataset.opens)).then(() => dialog.scrollTo(0, 0));
  });

  dialog.addEventListener("click", ({ target, clientX, clientY }) => {
    const { left, right, top, bottom } = dialog.getBoundingClientRect();
    const onBackdrop =
      target === dialog && (clientX < left || clientX > right || clientY < top || clientY > bottom);
    if (onBackdrop || target.matches("[data-close]")) dialog.close();
    const number = target.matches("[data-step]") ? neighbour(Number(target.dataset.step)) : undefined;
    if (number !== undefined) open(number);
  });
})();
