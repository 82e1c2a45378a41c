// The same for every page: input, clock, canvas, sound and the best score. The rest is WebAssembly.
"use strict";

async function start() {
  const manifest = JSON.parse(document.getElementById("manifest").textContent);
  const { devices, report, bits } = manifest;

  const packed = Uint8Array.from(atob(manifest.payload), (letter) => letter.charCodeAt(0));
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  const payload = await new Response(stream).arrayBuffer();
  let end = 0;
  const parts = manifest.sizes.map((size) => payload.slice(end, (end += size)));
  const memory = new WebAssembly.Memory({ initial: Math.ceil(manifest.memory / 65536) });
  const stack = new WebAssembly.Global({ value: "i32", mutable: true }, manifest.stack);
  const env = { __linear_memory: memory, __stack_pointer: stack };
  const { instance } = await WebAssembly.instantiate(parts.shift(), { env });
  for (const address of manifest.addresses) {
    new Uint8Array(memory.buffer).set(new Uint8Array(parts.shift()), address);
  }
  const sounds = parts.map((part) => Float32Array.from(new Int16Array(part), (v) => v / 32768));
  const shared = new Float64Array(memory.buffer);
  const call = (name) => instance.exports[name](...manifest.calls[name]);

  const canvas = document.querySelector("canvas");
  const context = canvas.getContext("2d", { alpha: false });
  const scoreKey = `raylume best: ${document.title}`;
  const storedBest = () => Number(localStorage.getItem(scoreKey)) || 0;
  const tryStorage = (action) => {
    try { action(); } catch { /* Browsers may deny storage; the game goes on without. */ }
  };
  tryStorage(() => (shared[report.best] = storedBest()));
  shared[devices.day] = Math.floor(Date.now() / 864e5);
  shared[devices.seed] = manifest.seed ?? Math.floor(Math.random() * 2 ** 30);

  let audio;
  const held = new Map();
  function hold(source, bit) {
    if (bit) audio ??= new AudioContext(); // Browsers allow sound only once the user acts.
    shared[devices.pressed] |= bit & ~held.get(source);
    held.set(source, bit);
    shared[devices.held] = [...held.values()].reduce((a, b) => a | b);
  }
  function play(samples) {
    const buffer = new AudioBuffer({ length: samples.length, sampleRate: manifest.sampleRate });
    buffer.copyToChannel(samples, 0);
    const source = new AudioBufferSourceNode(audio, { buffer });
    source.connect(audio.destination);
    source.start();
  }

  onkeydown = onkeyup = (event) => {
    const bit = manifest.keys[event.code];
    if (!bit || (event.type === "keydown" && (event.ctrlKey || event.metaKey || event.altKey))) return;
    event.preventDefault();
    hold(event.code, event.type === "keydown" ? bit : 0);
  };
  onblur = () => held.forEach((_, source) => hold(source, 0));
  onwheel = (event) => (shared[devices.wheel] -= Math.sign(event.deltaY));
  document.onpointerlockchange = () => {
    // The browser keeps Escape to itself when that frees the mouse.
    if (!document.pointerLockElement && shared[report.captures_mouse]) shared[devices.pressed] |= bits.menu;
  };

  const fingers = new Array(manifest.touches).fill(null);
  function touch(event, isDown, isUp) {
    if (isDown && fingers.includes(null)) fingers[fingers.indexOf(null)] = event.pointerId;
    const slot = fingers.indexOf(event.pointerId);
    if (slot < 0) return;
    shared.set([event.clientX, event.clientY, !isUp], devices.touches + 4 * slot);
    shared[devices.touches + 4 * slot + 3] += isDown;
    if (isUp) {
      fingers[slot] = null;
      audio ??= new AudioContext();
    }
  }
  onpointerdown = onpointermove = onpointerup = onpointercancel = (event) => {
    const isDown = event.type === "pointerdown";
    const isUp = !isDown && event.type !== "pointermove";
    if (event.pointerType === "touch") return touch(event, isDown, isUp);
    shared.set([event.clientX, event.clientY], devices.pointer_x);
    if (isDown || isUp) hold("mouse", isDown ? bits.pointer : 0);
    if (isDown && shared[report.captures_mouse]) canvas.requestPointerLock()?.catch(() => {});
    if (document.pointerLockElement || held.get("mouse")) {
      shared[devices.mouse_x] += event.movementX;
      shared[devices.mouse_y] += event.movementY;
    }
  };

  function frame(seconds) {
    const pad = navigator.getGamepads?.().find(Boolean);
    shared.set(pad?.axes.slice(0, 4) ?? [0, 0, 0, 0], devices.sticks);
    for (const [button, bit] of manifest.pad) hold(button, pad?.buttons[button]?.pressed ? bit : 0);
    shared.set([innerWidth || 1, innerHeight || 1, seconds], devices.width);
    const bestBefore = shared[report.best];
    call("tick");

    const [width, height, best] = [shared[report.width], shared[report.height], shared[report.best]];
    if (width) {
      const began = performance.now();
      call("draw");
      shared[devices.draw_seconds] = (performance.now() - began) / 1000;
      call("overlay");
      if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
      const pixels = new Uint8ClampedArray(memory.buffer, manifest.pixels, 4 * width * height);
      context.putImageData(new ImageData(pixels, width), 0, 0);
    }
    sounds.forEach((samples, number) => audio && (shared[report.sounds] >> number) & 1 && play(samples));
    shared[report.sounds] = 0;
    if (best > bestBefore) tryStorage(() => localStorage.setItem(scoreKey, Math.max(best, storedBest())));
    if (document.pointerLockElement && !shared[report.captures_mouse]) document.exitPointerLock();
  }

  let last = performance.now();
  requestAnimationFrame(function loop(now) {
    frame(Math.max(now - last, 0) / 1000);
    last = now;
    requestAnimationFrame(loop);
  });
}

start().catch((error) => (document.body.textContent = `This page could not start: ${error}`));
