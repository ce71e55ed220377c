// What ONNX Runtime Web cannot do with an exported file: read its description, and seed its draws.

const VERSION = 2;
const NOT_ONNX = "This is not an ONNX file, or not the whole of one. Make one with: playalike export";

// Field numbers in onnx.proto.
const MODEL = { irVersion: 1, graph: 7, metadata: 14 };
const ENTRY = { key: 1, value: 2 };
const GRAPH = { node: 1 };
const NODE = { operator: 4, attribute: 5 };
const ATTRIBUTE = { name: 1, float: 2, type: 20 };
const FLOAT_TYPE = 1;
// Protobuf's wire types.
const [VARINT, EIGHT_BYTES, DELIMITED, FOUR_BYTES] = [0, 1, 2, 5];

/** Whose clone it is, and what each place in its arrays means. */
export function description(model) {
  const parts = fields(model);
  if (parts[0]?.number !== MODEL.irVersion) throw new Error(NOT_ONNX);
  const entry = parts.find(({ number, content }) => number === MODEL.metadata && text(content, ENTRY.key) === "playalike");
  if (!entry) throw new Error("This file holds no playalike clone. Make one with: playalike export");
  const about = JSON.parse(text(entry.content, ENTRY.value));
  if (about.version > VERSION) {
    throw new Error(`This file has version ${about.version}, and this code reads up to ${VERSION}. Take a newer clients/browser.`);
  }
  if (about.target !== "onnx") {
    throw new Error(`This clone was exported for ${about.target}. Export it again with --target onnx.`);
  }
  return about;
}

/** The runtime gives every session on a page the same seed, so that two clones would draw alike. */
export function freshlySeeded(model) {
  return rewritten(model, MODEL.graph, (graph) =>
    rewritten(graph, GRAPH.node, (node) =>
      text(node, NODE.operator) === "RandomUniformLike" ? joined([node, delimited(NODE.attribute, randomSeed())]) : node,
    ),
  );
}

function randomSeed() {
  const seed = Float32Array.of(Math.floor(Math.random() * 2 ** 31));
  return joined([
    delimited(ATTRIBUTE.name, new TextEncoder().encode("seed")),
    [...tag(ATTRIBUTE.float, FOUR_BYTES), ...new Uint8Array(seed.buffer)],
    [...tag(ATTRIBUTE.type, VARINT), FLOAT_TYPE],
  ]);
}

/** The top-level fields of a protobuf message. */
function fields(message) {
  const found = [];
  let at = 0;
  const readVarint = () => {
    for (let value = 0, scale = 1; ; scale *= 128) {
      const byte = message[at++];
      value += (byte % 128) * scale;
      if (!(byte >= 128)) return value;
    }
  };
  while (at < message.length) {
    const [start, key] = [at, readVarint()];
    if (key % 8 === VARINT) readVarint();
    const size = key % 8 === DELIMITED ? readVarint() : { [VARINT]: 0, [EIGHT_BYTES]: 8, [FOUR_BYTES]: 4 }[key % 8];
    at += size;
    if (key < 8 || Number.isNaN(at) || at > message.length) throw new Error(NOT_ONNX);
    found.push({ number: key >>> 3, content: message.subarray(at - size, at), whole: message.subarray(start, at) });
  }
  return found;
}

const text = (message, number) => new TextDecoder().decode(fields(message).find((one) => one.number === number)?.content);

const rewritten = (message, number, change) =>
  joined(fields(message).map((one) => (one.number === number ? delimited(number, change(one.content)) : one.whole)));

const varint = (value) => (value < 128 ? [value] : [128 + (value % 128), ...varint(value >>> 7)]);
const tag = (number, wireType) => varint(8 * number + wireType);
const delimited = (number, content) => joined([tag(number, DELIMITED), varint(content.length), content]);

function joined(parts) {
  const bytes = new Uint8Array(parts.reduce((size, part) => size + part.length, 0));
  let at = 0;
  for (const part of parts) {
    bytes.set(part, at);
    at += part.length;
  }
  return bytes;
}
