// The same for every page: input, clock, canvas, sound and the best score. The rest is WebAssembly.
"use strict";

const notice = document.getElementById("notice");
function fail(error) {
  notice.textContent = `This page stopped: ${error}`;
  onblur = onfocus = onpointerdown = onkeydown = null; // They would take the message away.
  document.exitPointerLock?.();
}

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
  shared[devices.cannot_quit] = 1;
  shared[devices.is_touch] = matchMedia("(pointer: coarse)").matches;

  let audio;
  function wakeAudio() {
    // Browsers allow sound only once the user acts, and may suspend it again.
    if (!sounds.length) return;
    audio ??= new AudioContext();
    if (audio.state !== "running") audio.resume().catch(() => {});
  }
  const held = new Map();
  function hold(source, bit) {
    const fresh = bit & ~held.get(source);
    if (fresh) wakeAudio();
    shared[devices.pressed] |= fresh;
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

  const [tools, mute, full] = ["nav", "#mute", "#full"].map((name) => document.querySelector(name));
  mute.hidden = !sounds.length;
  full.hidden = !document.fullscreenEnabled;
  mute.onclick = () => (shared[devices.pressed] |= bits.mute);
  full.onclick = () =>
    (document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen())
      .catch(() => {});
  tools.onpointerdown = (event) => event.stopPropagation();

  const pause = () => (shared[devices.pressed] |= bits.pause);
  function showFocus(hasFocus) {
    const invitation = `${shared[devices.is_touch] ? "Tap" : "Click"} to play`;
    notice.textContent = manifest.isGame && !hasFocus ? invitation : "";
  }
  showFocus(document.hasFocus());
  onfocus = () => showFocus(true);
  onblur = () => {
    held.forEach((_, source) => hold(source, 0));
    pause();
    showFocus(false);
  };
  document.onvisibilitychange = pause;

  onkeydown = onkeyup = (event) => {
    const bit = manifest.keys[event.code];
    if (!bit || (event.type === "keydown" && (event.ctrlKey || event.metaKey || event.altKey))) return;
    event.preventDefault();
    shared[devices.is_touch] = 0;
    hold(event.code, event.type === "keydown" ? bit : 0);
  };
  function turnWheel(event) {
    event.preventDefault();
    // A click is 100 pixels, 3 lines or a page. A pinch on a trackpad comes with Control, in small steps.
    const clicks = (event.deltaY / [100, 3, 1][event.deltaMode]) * (event.ctrlKey ? 7 : 1);
    shared[devices.wheel] -= Math.max(-3, Math.min(clicks, 3));
  }
  addEventListener("wheel", turnWheel, { passive: false });
  canvas.oncontextmenu = (event) => event.preventDefault();
  document.onpointerlockchange = () => {
    // The browser keeps Escape to itself when that frees the mouse.
    if (!document.pointerLockElement && shared[report.captures_mouse]) pause();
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
      wakeAudio();
    }
  }
  onpointerdown = onpointermove = onpointerup = onpointercancel = (event) => {
    const isDown = event.type === "pointerdown";
    const isUp = !isDown && event.type !== "pointermove";
    if (isDown) {
      shared[devices.is_touch] = event.pointerType === "touch";
      focus();
      showFocus(true);
    }
    if (event.pointerType === "touch") return touch(event, isDown, isUp);
    shared.set([event.clientX, event.clientY], devices.pointer_x);
    const isLocked = document.pointerLockElement;
    if (isDown && shared[report.captures_mouse] && !isLocked) canvas.requestPointerLock()?.catch(() => {});
    else if (isDown || isUp) hold("mouse", isDown && event.button === 0 ? bits.pointer : 0);
    if (isLocked || event.buttons) {
      const at = isLocked || event.buttons & 1 ? devices.mouse_x : devices.pan_x;
      shared[at] += event.movementX;
      shared[at + 1] += event.movementY;
    }
  };

  function gamepad() {
    try { return navigator.getGamepads().find(Boolean); } catch { /* A host page may forbid gamepads. */ }
  }

  function frame(seconds) {
    const pad = gamepad();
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
    tools.hidden = shared[report.is_playing];
    mute.setAttribute("aria-pressed", Boolean(shared[report.is_muted]));
    const isAudible = audio?.state === "running";
    sounds.forEach((samples, number) => isAudible && (shared[report.sounds] >> number) & 1 && play(samples));
    shared[report.sounds] = 0;
    if (best > bestBefore) tryStorage(() => localStorage.setItem(scoreKey, Math.max(best, storedBest())));
    if (document.pointerLockElement && !shared[report.captures_mouse]) document.exitPointerLock();
  }

  let last = performance.now();
  requestAnimationFrame(function loop(now) {
    try {
      frame(Math.max(now - last, 0) / 1000);
    } catch (error) {
      return fail(error);
    }
    last = now;
    requestAnimationFrame(loop);
  });
}

start().catch(fail);
