// A film of sketches and a video, behind the same few methods. Each tells `onMove` the share that has played.

import { element } from "../dom.js";
import { Stage } from "../stage.js";

/** A page that was held up must not count the gap as watched. */
const LONGEST_GAP_SECONDS = 0.25;

async function unpacked(blob) {
  const film = await new Response(blob.stream().pipeThrough(new DecompressionStream("gzip"))).json();
  // A slow display skips frames, so each needs all its shapes.
  const latest = new Map();
  for (const group of film.frames.flatMap(({ groups }) => groups)) latest.set(group[0], (group[1] ??= latest.get(group[0])));
  return film;
}

class Film {
  element = element("canvas");
  #stage = new Stage(this.element);
  #blob;
  #onMove;
  #seconds = 0;
  #run = null;

  async load(blob, onMove) {
    [this.#blob, this.#onMove] = [blob, onMove];
    const [first] = (await unpacked(blob)).frames;
    this.#stage.show(first);
    return first.width / first.height;
  }

  async play(isFromStart) {
    const run = (this.#run = {});
    if (isFromStart) this.#seconds = 0;
    // Only the film that is playing is held unpacked: fifteen would be too much for a phone.
    const { frames, step_seconds: step } = await unpacked(this.#blob);
    let [shown, before] = [null, null];
    const advance = (now) => {
      if (run !== this.#run) return;
      this.#seconds += Math.min((now - (before ?? now)) / 1000, LONGEST_GAP_SECONDS);
      before = now;
      const due = Math.min(Math.floor(this.#seconds / step), frames.length - 1);
      if (due !== shown) this.#stage.show(frames[due], shown === null ? 0 : step);
      shown = due;
      const share = Math.min(this.#seconds / (step * frames.length), 1);
      this.#onMove(share);
      if (share < 1) requestAnimationFrame(advance);
    };
    requestAnimationFrame(advance);
  }

  pause() {
    this.#run = null;
  }

  close() {
    this.pause();
  }
}

class Video {
  element = element("video", { playsInline: true, preload: "auto", disablePictureInPicture: true, tabIndex: -1 });

  async load(blob, onMove) {
    const video = this.element;
    const follow = () => {
      if (video.paused || video.ended) return;
      onMove(Math.min(video.currentTime / video.duration, 0.999));
      requestAnimationFrame(follow);
    };
    // The browser's own menu would offer a way to skip to the end.
    Object.assign(video, { onplaying: follow, onended: () => onMove(1), oncontextmenu: () => false });
    await new Promise((onloadedmetadata, onerror) => {
      Object.assign(video, { onloadedmetadata, onerror, src: URL.createObjectURL(new Blob([blob], { type: "video/mp4" })) });
    });
    return video.videoWidth / video.videoHeight;
  }

  async play(isFromStart) {
    if (isFromStart) this.element.currentTime = 0;
    await this.element.play().catch((error) => {
      // That is only a pause which came before the start.
      if (error.name !== "AbortError") throw error;
    });
  }

  pause() {
    this.element.pause();
  }

  close() {
    this.pause();
    URL.revokeObjectURL(this.element.src);
  }
}

export const medium = (kind) => (kind === "video" ? new Video() : new Film());
