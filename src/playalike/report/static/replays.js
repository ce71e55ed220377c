// Plays the films of core/film.py side by side. A label is painted as text, never read as markup.

(() => {
  const root = document.querySelector(".replays");
  if (!root) return;
  const UNTIMED_FRAME_SECONDS = 0.6;
  const replays = JSON.parse(root.querySelector("script").textContent);
  const [button, scrubber, clock] = ["button", "input", ".clock"].map((part) => root.querySelector(part));
  const chooser = root.querySelector("select");
  const screens = [...root.querySelectorAll("[data-film]")];
  const font = getComputedStyle(root).fontFamily;
  let replay;
  let playing;
  let inView = false;
  let timer;

  // Shapes are scaled one by one, since browsers refuse fonts as small as a game's units may be.
  const painters = {
    box(pen, unit, x, y, width, height, colour, corner) {
      // Whole pixels leave no seam between boxes that touch.
      const [left, top, right, bottom] = [x, y, x + width, y + height].map((at) => Math.round(at * unit));
      pen.fillStyle = colour;
      pen.roundRect(left, top, right - left, bottom - top, Math.max(0, corner * unit));
      pen.fill();
    },
    disc(pen, unit, x, y, radius, colour) {
      pen.fillStyle = colour;
      pen.arc(x * unit, y * unit, Math.max(0, radius * unit), 0, 2 * Math.PI);
      pen.fill();
    },
    label(pen, unit, x, y, text, size, colour) {
      Object.assign(pen, { fillStyle: colour, textAlign: "center", textBaseline: "middle" });
      pen.font = `600 ${size * unit}px ${font}`;
      pen.fillText(text, x * unit, y * unit);
    },
  };

  function paint(screen, frame) {
    const film = replay.films[screen.dataset.film];
    const canvas = screen.querySelector("canvas");
    canvas.style.aspectRatio = `${film.width} / ${film.height}`;
    // Setting the size also clears the canvas.
    canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
    const unit = canvas.width / film.width;
    canvas.height = Math.round(film.height * unit);
    const pen = canvas.getContext("2d");
    for (const place of film.frames[Math.min(frame, film.frames.length - 1)]) {
      const [kind, ...fields] = film.shapes[place];
      pen.beginPath();
      painters[kind](pen, unit, ...fields);
    }
    screen.querySelector(".tag").hidden = frame < film.frames.length;
  }

  function show(frame) {
    const { stride, tick_seconds: tick } = replay.films.person;
    const step = replay.first_step + frame * stride;
    scrubber.value = frame;
    clock.textContent = scrubber.ariaValueText = tick ? `${(step * tick).toFixed(1)} s` : `step ${step}`;
    for (const screen of screens) paint(screen, frame);
  }

  function play(wanted) {
    playing = wanted;
    button.textContent = playing ? "Pause" : "Play";
    clearInterval(timer);
    if (!playing || !inView) return;
    const { stride, tick_seconds: tick } = replay.films.person;
    const advance = () => show((scrubber.valueAsNumber + 1) % (Number(scrubber.max) + 1));
    timer = setInterval(advance, 1000 * (tick ? stride * tick : UNTIMED_FRAME_SECONDS));
  }

  function choose() {
    replay = replays[chooser.selectedIndex];
    scrubber.max = Math.max(...Object.values(replay.films).map((film) => film.frames.length)) - 1;
    show(0);
  }

  button.addEventListener("click", () => play(!playing));
  chooser.addEventListener("change", choose);
  scrubber.addEventListener("input", () => {
    play(false);
    show(scrubber.valueAsNumber);
  });
  addEventListener("resize", () => show(scrubber.valueAsNumber));
  new IntersectionObserver((entries) => {
    inView = entries.at(-1).isIntersecting;
    play(playing);
  }).observe(root);

  choose();
  play(!matchMedia("(prefers-reduced-motion: reduce)").matches);
})();
