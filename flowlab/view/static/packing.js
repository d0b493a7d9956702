// Data that travels as text: in base 64, and gzipped where it is large.

export const bytesOf = (base64) => Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));

export const gunzip = (bytes) => new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));

/** Resolves to what `packed` in scripts.py was given. */
export const unpacked = (base64) => gunzip(bytesOf(base64)).json();

/** The SVG that an `<img>` holds. */
export const svgIn = (image) => new TextDecoder().decode(bytesOf(image.src.split(",")[1]));
