// From the page's text to its files and its memory: the reverse of storing.py and rebuilding.py.

async function unpackParts({ sizes, isBase64, packedSize }) {
  const element = document.getElementById("payload");
  const text = isBase64 ? atob(element.textContent) : element.textContent;
  element.remove();
  const units = new (isBase64 ? Uint8Array : Uint16Array)(text.length);
  for (let at = 0, count = 0; at < text.length; ) {
    const code = (units[count++] = text.codePointAt(at));
    at += code > 0xffff ? 2 : 1;
  }
  const packed = new Blob([new Uint8Array(units.buffer, 0, packedSize)]);
  const payload = await new Response(packed.stream().pipeThrough(new DecompressionStream("deflate"))).arrayBuffer();
  let end = 0;
  return Object.fromEntries(Object.entries(sizes).map(([kind, own]) =>
    [kind, own.map((size) => payload.slice(end, (end += size)))]));
}

function unpackSpan(memory, [address, stride, form], data) {
  const [AS_IT_IS, , DIFFERENCES] = [0, 1, 2];
  if (form === AS_IT_IS) return memory.set(data, address);
  const carried = form === DIFFERENCES ? 255 : 0;
  for (let plane = 0, from = 0; plane < stride; plane++) {
    for (let to = address + plane, byte = 0; to < address + data.length; to += stride) {
      memory[to] = byte = (byte & carried) + data[from++];
    }
  }
}

async function pixelsOf(file) {
  const bitmap = await createImageBitmap(new Blob([file]), { colorSpaceConversion: "none" });
  const { width, height } = bitmap;
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  const context = canvas.getContext("2d", { willReadFrequently: true });
  context.drawImage(bitmap, 0, 0);
  const { data } = context.getImageData(0, 0, width, height);
  bitmap.close();
  canvas.width = 0; // A phone has little room for canvases, and is slow to free them.
  return data;
}

async function fillMemory({ manifest, bytes, floats, call }, { spans, images }) {
  const { bench } = manifest;
  manifest.spans.forEach((span, at) => unpackSpan(bytes, span, new Uint8Array(spans[at])));
  for (const { mips, hasAlphaFile, uses } of manifest.textures) {
    const [pixels, alpha] = await Promise.all(images.splice(0, 1 + hasAlphaFile).map(pixelsOf));
    for (let at = 0; alpha && at < alpha.length; at += 4) pixels[at + 3] = alpha[at];
    bytes.set(pixels, bench.pixels);
    new Int32Array(bytes.buffer, bench.mips).set(mips);
    for (const use of uses) {
      floats.set(use.chain, bench.chain / 8);
      call(use.call);
    }
  }
  if (manifest.calls.fit_trees) call("fit_trees");
}
