// Paints the shapes of sim/sketch.py, as viewer/stills.py does. A label is text, never markup.

const FONT = '"DejaVu Sans", Verdana, system-ui, sans-serif';
const OUTLINE = 0.11;
const TURN = 2 * Math.PI;

function fill(pen, style) {
  pen.fillStyle = style;
  pen.fill();
}

// Whole pixels leave no seam between boxes that touch.
function snapped(unit, x, y, width, height) {
  const [left, top, right, bottom] = [x, y, x + width, y + height].map((at) => Math.round(at * unit));
  return [left, top, Math.max(right - left, 0), Math.max(bottom - top, 0)];
}

// A canvas fades towards the colour of "transparent", which is black.
function faded(pen, colour) {
  pen.fillStyle = colour;
  return pen.fillStyle.startsWith("#") ? `${pen.fillStyle}00` : pen.fillStyle.replace(/[\d.]+\)$/, "0)");
}

// Shapes are scaled one by one, since browsers refuse fonts as small as a game's units may be.
const painters = {
  box(pen, unit, x, y, width, height, colour, corner) {
    pen.roundRect(...snapped(unit, x, y, width, height), Math.max(0, corner * unit));
    fill(pen, colour);
  },
  wash(pen, unit, x, y, width, height, top, bottom) {
    const shade = pen.createLinearGradient(0, y * unit, 0, (y + height) * unit);
    shade.addColorStop(0, top);
    shade.addColorStop(1, bottom);
    pen.rect(...snapped(unit, x, y, width, height));
    fill(pen, shade);
  },
  disc(pen, unit, x, y, radius, colour) {
    pen.arc(x * unit, y * unit, Math.max(0, radius * unit), 0, TURN);
    fill(pen, colour);
  },
  glow(pen, unit, x, y, radius, colour) {
    const shade = pen.createRadialGradient(x * unit, y * unit, 0, x * unit, y * unit, Math.max(0, radius * unit));
    shade.addColorStop(0, colour);
    shade.addColorStop(1, faded(pen, colour));
    painters.disc(pen, unit, x, y, radius, shade);
  },
  ring(pen, unit, x, y, radius, thickness, colour) {
    if (thickness <= 0) return;
    Object.assign(pen, { strokeStyle: colour, lineWidth: thickness * unit });
    pen.arc(x * unit, y * unit, Math.max(0, radius * unit), 0, TURN);
    pen.stroke();
  },
  oval(pen, unit, x, y, xRadius, yRadius, colour) {
    pen.ellipse(x * unit, y * unit, Math.max(0, xRadius * unit), Math.max(0, yRadius * unit), 0, 0, TURN);
    fill(pen, colour);
  },
  limb(pen, unit, x, y, radius, endX, endY, endRadius, colour) {
    const heading = Math.atan2(endY - y, endX - x);
    // How far round from the heading the straight sides touch the two discs.
    const taper = (radius - endRadius) / (Math.hypot(endX - x, endY - y) || 1e-9);
    const touch = Math.acos(Math.min(Math.max(taper, -1), 1));
    pen.arc(endX * unit, endY * unit, Math.max(0, endRadius * unit), heading - touch, heading + touch);
    pen.arc(x * unit, y * unit, Math.max(0, radius * unit), heading + touch, heading + TURN - touch);
    fill(pen, colour);
  },
  polygon(pen, unit, corners, colour) {
    for (let at = 0; at < corners.length; at += 2) pen.lineTo(corners[at] * unit, corners[at + 1] * unit);
    fill(pen, colour);
  },
  label(pen, unit, x, y, text, size, colour, outline) {
    if (size * unit < 1) return;
    Object.assign(pen, { font: `700 ${size * unit}px ${FONT}`, textAlign: "center", textBaseline: "middle" });
    if (outline) {
      Object.assign(pen, { strokeStyle: outline, lineWidth: 2 * OUTLINE * size * unit, lineJoin: "round" });
      pen.strokeText(text, x * unit, y * unit);
    }
    pen.fillStyle = colour;
    pen.fillText(text, x * unit, y * unit);
  },
};

/** Clears the canvas, gives it the picture's proportions and the display's pixels, and paints the shapes. */
export function paint(canvas, { width, height }, shapes) {
  canvas.style.aspectRatio = `${width} / ${height}`;
  const across = Math.max(1, Math.round(canvas.clientWidth * devicePixelRatio));
  const down = Math.max(1, Math.round((across * height) / width));
  if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, { width: across, height: down });
  const pen = canvas.getContext("2d");
  pen.clearRect(0, 0, across, down);
  for (const [kind, ...fields] of shapes) {
    pen.beginPath();
    painters[kind](pen, across / width, ...fields);
  }
}
