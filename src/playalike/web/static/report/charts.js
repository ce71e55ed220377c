// Draws every element with data-chart, whose JSON comes from charts.py. Plot sets all labels as text.

const charts = (() => {
  const COLOURS = 8;
  const MOST_LABELLED = 40;
  const LABEL_LENGTH = 18;
  const SYMBOLS = [
    d3.symbolCircle,
    d3.symbolSquare,
    d3.symbolDiamond,
    d3.symbolTriangle,
    d3.symbolStar,
    d3.symbolCross,
    d3.symbolWye,
  ];

  const colour = (group) => `var(--group-${(group ?? 0) % COLOURS})`;
  const symbol = (group) => SYMBOLS[(group ?? 0) % SYMBOLS.length];
  const shortened = (text, most) =>
    [...text].length > most ? `${[...text].slice(0, most - 1).join("")}…` : text;
  const percent = d3.format(".3~p");
  const named = (points) => points.map(([x, y, label, group, opens]) => ({ x, y, label, group, opens }));
  const halo = { fill: "currentColor", stroke: "var(--paper)", strokeWidth: 4 };
  const across = (label, scale) => ({ label, labelAnchor: "center", labelArrow: false, ...scale });
  const up = (label, heights, room, ticks) => ({
    label,
    domain: padded(d3.extent(heights), room, 0.02),
    grid: true,
    ticks,
    labelArrow: false,
  });

  function curve({ points, levels, x, y }, width) {
    const heights = [...points, ...levels].map(([, height]) => height);
    return Plot.plot({
      width,
      height: 230,
      marginTop: 28,
      marginBottom: 42,
      x: across(x, { type: "log", ticks: points.map(([share]) => share), tickFormat: percent, inset: 14 }),
      y: up(y, heights, 0.15, 5),
      marks: [
        Plot.ruleY(levels, { y: "1", strokeDasharray: "4 4" }),
        Plot.text(levels, { y: "1", text: "0", frameAnchor: "right", dy: -9 }),
        Plot.line(points, { stroke: "var(--clone)", strokeWidth: 2 }),
        Plot.dot(points, {
          fill: "var(--clone)",
          r: 4,
          title: ([share, height]) => `${percent(share)}: ${height}`,
          tip: true,
        }),
      ],
    });
  }

  function progress({ points, levels, x, y, end, kept }, width) {
    const heights = [...points, ...levels].map(([, height]) => height);
    const marked = kept === null ? [] : [kept];
    const title = ([steps, height]) => `${d3.format(",")(steps)} steps: ${height}`;
    return Plot.plot({
      width,
      height: 200,
      marginTop: 28,
      marginBottom: 42,
      x: across(x, { domain: [0, Math.max(1, end, points.at(-1)[0])], ticks: 5, tickFormat: d3.format("~s") }),
      y: up(y, heights, 0.15, 4),
      marks: [
        Plot.ruleY(levels, { y: "1", strokeDasharray: "4 4" }),
        Plot.ruleX(marked, { stroke: "var(--doubt)" }),
        Plot.line(points, { stroke: "var(--clone)", strokeWidth: 2 }),
        Plot.dot(points.slice(-1), { fill: "var(--clone)", r: 3 }),
        Plot.text(levels, { y: "1", text: "0", frameAnchor: "left", dx: 6, dy: -9, ...halo }),
        Plot.textX(marked, { text: () => "kept", frameAnchor: "top", dy: -12, fill: "var(--doubt)" }),
        Plot.tip(points, Plot.pointerX({ x: "0", y: "1", title })),
      ],
    });
  }

  function rounds({ points, marks, levels, y, kept }, width) {
    const ends = points.flatMap(([, ...figure]) => figure).filter((end) => end !== null);
    const heights = [...ends, ...[...marks, ...levels].map(([, height]) => height)];
    const title = ([round, height]) => `Round ${round}: ${height}`;
    return Plot.plot({
      width,
      height: 230,
      marginTop: 28,
      marginBottom: 42,
      x: across("Round", { ticks: points.map(([round]) => round), tickFormat: "d", inset: 20 }),
      y: up(y, heights, 0.1, 5),
      marks: [
        Plot.ruleY(levels, { y: "1", strokeDasharray: "4 4" }),
        Plot.ruleX([kept], { stroke: "var(--doubt)" }),
        Plot.textX([kept], { text: () => "kept", frameAnchor: "top", dy: -12, fill: "var(--doubt)" }),
        Plot.ruleX(points, { x: "0", y1: "2", y2: "3", stroke: "var(--clone)", strokeOpacity: 0.35, strokeWidth: 6 }),
        Plot.line(points, { x: "0", y: "1", stroke: "var(--clone)", strokeWidth: 2 }),
        Plot.dot(points, { x: "0", y: "1", fill: "var(--clone)", r: 4, title, tip: true }),
        Plot.dot(marks, { x: "0", y: "1", stroke: "var(--player)", r: 4, title, tip: true }),
        Plot.text(levels, { y: "1", text: "0", frameAnchor: "left", dx: 6, dy: -9, ...halo }),
      ],
    });
  }

  function histograms({ bins, player, clone }, width) {
    const places = d3.range(bins.length);
    const bars = (shares, from, fill) =>
      Plot.rectY(places, { x1: (bin) => bin + from, x2: (bin) => bin + from + 0.42, y: shares, fill });
    const every = Math.ceil(bins.length / Math.max(1, Math.floor(width / 70)));
    const title = (bin) => `${bins[bin]}\nPlayer ${percent(player[bin])}\nClone ${percent(clone[bin])}`;
    return Plot.plot({
      width,
      height: 150,
      marginRight: 4,
      x: {
        label: null,
        domain: [-0.5, bins.length - 0.5],
        ticks: places.filter((bin) => bin % every === 0),
        tickFormat: (bin) => bins[bin],
      },
      y: { label: null, grid: true, ticks: 3, tickFormat: percent },
      marks: [
        bars(player, -0.42, "var(--player)"),
        bars(clone, 0, "var(--clone)"),
        Plot.tip(places, Plot.pointerX({ x: places, y: (bin) => Math.max(player[bin], clone[bin]), title })),
      ],
    });
  }

  function scores({ scores, most, chance }, width) {
    const counts = [...d3.rollup(scores, (same) => same.length, Number)];
    const whole = (tick) => (Number.isInteger(tick) ? String(tick) : "");
    const bars = { x1: ([score]) => score - 0.42, x2: ([score]) => score + 0.42, y: "1" };
    return Plot.plot({
      width,
      height: 170,
      marginTop: 28,
      marginBottom: 42,
      x: across("Points", { domain: [-0.5, most + 0.5] }),
      y: { label: null, grid: true, ticks: 3, tickFormat: whole, tickSize: 0 },
      marks: [
        Plot.rectY(counts, { ...bars, fill: "var(--kin)" }),
        Plot.ruleX([chance], { stroke: "var(--ink)", strokeDasharray: "4 4" }),
        Plot.textX([chance], { text: () => "chance", frameAnchor: "top", dy: -14, fill: "var(--ink)" }),
      ],
    });
  }

  function map(spec, width) {
    const points = named(spec.points);
    const height = Math.min(540, Math.max(300, width * 0.6), 160 + 40 * points.length);
    const [xs, ys] = [d3.extent(points, (point) => point.x), d3.extent(points, (point) => point.y)];
    // One scale for both directions, or distances would mislead.
    const perPixel = Math.max((xs[1] - xs[0]) / (width - 80), (ys[1] - ys[0]) / (height - 60));
    const around = (extent, pixels) =>
      [-1, 1].map((side) => d3.mean(extent) + (side * perPixel * pixels) / 2);
    const [x, y] = [around(xs, width), around(ys, height)];
    const pixel = (point) => [(point.x - x[0]) / perPixel, (y[1] - point.y) / perPixel];
    const labels = points.length <= MOST_LABELLED ? placedLabels(points, pixel, width) : [];
    return Plot.plot({
      width,
      height,
      margin: 0,
      x: { axis: null, domain: x },
      y: { axis: null, domain: y },
      marks: [
        dots(points, (point) => point.label),
        labels.map(({ point, text, dx, dy }) =>
          Plot.text([point], { x: "x", y: "y", text: () => text, dx, dy, fill: "var(--ink)" }),
        ),
      ],
    });
  }

  function agreement({ x, y, ...spec }, width) {
    const points = named(spec.points);
    const domain = padded(d3.extent([0, ...points.flatMap((point) => [point.x, point.y])]), 0.04, 0.5);
    const marked = dots(points, (point) => `${point.label}\n${x}: ${point.x}\n${y}: ${point.y}`);
    return aroundDiagonal({ domain }, x, y, width, marked);
  }

  function calibration({ bins }, width) {
    const at = { x: "predicted", y: "observed" };
    const most = d3.max(bins, (bin) => bin.count);
    const marked = Plot.dot(bins, {
      ...at,
      r: { value: (bin) => 2.5 + 8 * Math.sqrt(bin.count / most), scale: null },
      fill: "var(--clone)",
      fillOpacity: 0.8,
      title: (bin) => `Given ${percent(bin.predicted)}\nFound ${percent(bin.observed)} of ${bin.count}`,
      tip: true,
    });
    const scale = { domain: [0, 1], inset: 12, tickFormat: percent };
    return aroundDiagonal(scale, "Chance of a bot that it gave", "Share that were bots", width, marked);
  }

  function aroundDiagonal(scale, x, y, width, marked) {
    const axis = { ...scale, grid: true, ticks: 5, labelArrow: false };
    return Plot.plot({
      width,
      height: Math.min(width * 0.8, 340),
      marginTop: 28,
      marginBottom: 42,
      x: { ...axis, label: x, labelAnchor: "center" },
      y: { ...axis, label: y },
      marks: [
        Plot.line(
          scale.domain.map((end) => [end, end]),
          { strokeDasharray: "4 4", strokeWidth: 1 },
        ),
        marked,
      ],
    });
  }

  function dots(points, title) {
    const grouped = points.some((point) => point.group !== null);
    const crowded = points.length > 100;
    return Plot.dot(points, {
      x: "x",
      y: "y",
      r: points.length > 1000 ? 1.8 : crowded ? 3.5 : 5.5,
      fill: (point) => (grouped && point.group === null ? "var(--rule)" : colour(point.group)),
      fillOpacity: points.length > 3000 ? 0.4 : crowded ? 0.6 : 0.85,
      symbol: (point) => symbol(point.group),
      title,
      tip: true,
    });
  }

  // Each label takes the first side of its point that is free. One with no room is left to the tooltip.
  function placedLabels(points, pixel, width) {
    const taken = points.map(pixel).map(([x, y]) => ({ x, y, halfWidth: 6, halfHeight: 6 }));
    const apart = (a, b) =>
      Math.abs(a.x - b.x) >= a.halfWidth + b.halfWidth || Math.abs(a.y - b.y) >= a.halfHeight + b.halfHeight;
    const free = (box) =>
      box.x > box.halfWidth && box.x < width - box.halfWidth && taken.every((other) => apart(box, other));
    const ruler = document.createElement("canvas").getContext("2d");
    ruler.font = `12px ${getComputedStyle(document.body).fontFamily}`;
    return points.flatMap((point) => {
      const text = shortened(point.label.replace(/\s+/g, " "), LABEL_LENGTH);
      const [x, y] = pixel(point);
      const halfWidth = ruler.measureText(text).width / 2 + 1;
      const sides = [
        [halfWidth + 9, 0],
        [-halfWidth - 9, 0],
        [0, -15],
        [0, 15],
      ];
      const box = sides
        .map(([dx, dy]) => ({ x: x + dx, y: y + dy, dx, dy, halfWidth, halfHeight: 7 }))
        .find(free);
      if (!box) return [];
      taken.push(box);
      return [{ point, text, dx: box.dx, dy: box.dy }];
    });
  }

  function padded([low, high], share, least) {
    const room = Math.max((high - low) * share, least);
    return [low < 0 ? low - room : Math.max(0, low - room), high + room];
  }

  const kinds = { curve, progress, rounds, histograms, scores, map, agreement, calibration };

  function draw(element) {
    const spec = JSON.parse(element.dataset.chart);
    const plot = kinds[spec.kind](spec, element.clientWidth);
    // Plot keeps the point under the pointer in `value`; details.js opens whatever has data-opens.
    plot.addEventListener("input", () => {
      const opens = plot.value?.opens ?? null;
      plot.classList.toggle("pointing", opens !== null);
      if (opens === null) delete plot.dataset.opens;
      else plot.dataset.opens = opens;
    });
    element.replaceChildren(plot);
  }

  const drawnWidths = new WeakMap();
  const resized = new ResizeObserver((entries) => {
    // Drawing changes the height, which must not happen while sizes are being reported.
    requestAnimationFrame(() => entries.forEach(({ target }) => fit(target)));
  });

  function fit(element) {
    if (!element.isConnected) return resized.unobserve(element);
    if (!element.clientWidth || drawnWidths.get(element) === element.clientWidth) return;
    drawnWidths.set(element, element.clientWidth);
    draw(element);
  }

  function drawWithin(root) {
    for (const element of root.querySelectorAll("[data-chart]")) {
      fit(element);
      resized.observe(element);
    }
  }

  for (const swatch of document.querySelectorAll("[data-group]")) {
    const group = Number(swatch.dataset.group);
    const svg = d3
      .select(swatch)
      .append("svg")
      .attr("viewBox", "-8 -8 16 16")
      .attr("width", 14)
      .attr("height", 14);
    svg
      .append("path")
      .attr("d", d3.symbol(symbol(group), 90)())
      .attr("fill", colour(group));
  }
  drawWithin(document);
  return { drawWithin };
})();
