// Two canvases: the picture, at whatever size keeps up, and over it the HUD, at the screen's own.

function startScreen({ manifest, bytes, floats, call }) {
  const { devices, report, layer } = manifest;
  const picture = document.getElementById("picture").getContext("2d", { alpha: false });
  const hud = document.getElementById("hud").getContext("2d");

  function resize({ canvas }, width, height) {
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  }
  const image = (address, width, height) =>
    new ImageData(new Uint8ClampedArray(bytes.buffer, address, 4 * width * height), width);

  return {
    measure: () => floats.set([innerWidth || 1, innerHeight || 1, devicePixelRatio], devices.width),
    showPicture() {
      const [width, height] = [floats[report.width], floats[report.height]];
      call("finish");
      resize(picture, width, height);
      picture.putImageData(image(manifest.pixels, width, height), 0, 0);
    },
    showHud() {
      const size = [floats[devices.width], floats[devices.height]];
      const ratio = Math.min(floats[devices.pixel_ratio], manifest.largestLayer / Math.max(...size));
      const [columns, rows] = size.map((side) => Math.round(side * ratio) || 1);
      resize(hud, columns, rows);
      floats.set([columns, rows], layer.columns);
      while (call("next_patch")) {
        const [left, top, width, height] = floats.subarray(layer.left, layer.height + 1);
        hud.putImageData(image(8 * layer.pixels, width, height), left, top);
      }
    },
  };
}
