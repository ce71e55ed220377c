// Plays the films of sim/film.py side by side, with the `paint` of web/static/paint.js.

(() => {
  const root = document.querySelector(".replays");
  if (!root) return;
  const UNTIMED_FRAME_SECONDS = 0.6;
  const replays = JSON.parse(root.querySelector("script").textContent);
  const [button, scrubber, clock] = ["button", "input", ".clock"].map((part) => root.querySelector(part));
  const chooser = root.querySelector("select");
  const screens = [...root.querySelectorAll("[data-film]")];
  let replay;
  let playing;
  let inView = false;
  let timer;

  function project(screen, frame) {
    const film = replay.films[screen.dataset.film];
    const places = film.frames[Math.min(frame, film.frames.length - 1)];
    paint(screen.querySelector("canvas"), film, places.map((place) => film.shapes[place]));
    screen.querySelector(".tag").hidden = frame < film.frames.length;
  }

  function show(frame) {
    const { stride, tick_seconds: tick } = replay.films.person;
    const step = replay.first_step + frame * stride;
    scrubber.value = frame;
    clock.textContent = scrubber.ariaValueText = tick ? `${(step * tick).toFixed(1)} s` : `step ${step}`;
    for (const screen of screens) project(screen, frame);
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
