// The sounds of core/controller.py, made from tones and noise.

// Each part is a wave (or noise through a filter), the pitches that it slides between, its seconds and its volume.
const RECIPES = {
  whoosh: [["noise", 500, 1800, 0.12, 0.25]],
  tap: [["triangle", 420, 260, 0.05, 0.25]],
  thud: [["sine", 170, 50, 0.16, 0.7], ["noise", 900, 300, 0.07, 0.5]],
  crash: [["sine", 140, 35, 0.3, 0.8], ["noise", 2600, 300, 0.25, 0.8]],
  zap: [["sawtooth", 300, 1100, 0.14, 0.1]],
  chime: [["sine", 880, 1320, 0.18, 0.18]],
  bell: [["sine", 830, 830, 1.1, 0.2], ["sine", 2190, 2190, 0.6, 0.08]],
};
let context;
let noise;

function source(wave) {
  if (wave !== "noise") {
    const tone = new OscillatorNode(context, { type: wave });
    return [tone, tone];
  }
  if (!noise) {
    noise = context.createBuffer(1, context.sampleRate, context.sampleRate);
    noise.copyToChannel(Float32Array.from({ length: noise.length }, () => 2 * Math.random() - 1), 0);
  }
  const hiss = new AudioBufferSourceNode(context, { buffer: noise });
  return [hiss, hiss.connect(new BiquadFilterNode(context, { type: "bandpass" }))];
}

export function sound(name) {
  // Browsers refuse to make a sound before the person has touched the page.
  if (navigator.userActivation?.hasBeenActive === false) return;
  context ??= new AudioContext();
  const now = context.currentTime;
  for (const [wave, from, to, seconds, volume] of RECIPES[name]) {
    const [player, pitched] = source(wave);
    const fader = new GainNode(context);
    pitched.frequency.setValueAtTime(from, now).exponentialRampToValueAtTime(to, now + seconds);
    fader.gain.setValueAtTime(volume, now).exponentialRampToValueAtTime(0.001, now + seconds);
    pitched.connect(fader).connect(context.destination);
    player.start(now);
    player.stop(now + seconds);
  }
}
