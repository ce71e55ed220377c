// Opens what page.py packed.

async function unpacked(pack) {
  const bytes = Uint8Array.from(atob(pack), (byte) => byte.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}
