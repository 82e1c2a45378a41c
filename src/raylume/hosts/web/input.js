// The keyboard, mouse, fingers, gamepad and focus, written into the machine's devices.

// Returns a function to call before each tick.
function startInput({ manifest, floats }, onActing) {
  const { devices, report, bits } = manifest;
  const canvas = document.getElementById("picture");
  floats[devices.is_touch] = matchMedia("(pointer: coarse)").matches;

  const held = new Map();
  function hold(source, bit) {
    const fresh = bit & ~held.get(source);
    if (fresh) onActing();
    floats[devices.pressed] |= fresh;
    held.set(source, bit);
    floats[devices.held] = [...held.values()].reduce((a, b) => a | b);
  }

  const pause = () => (floats[devices.pressed] |= bits.pause);
  function showFocus(hasFocus) {
    const invitation = `${floats[devices.is_touch] ? "Tap" : "Click"} to play`;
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
    floats[devices.is_touch] = 0;
    hold("shift", 0);
    hold(event.code, event.type === "keydown" ? bit : 0);
  };
  function turnWheel(event) {
    event.preventDefault();
    // A click is 100 pixels, 3 lines or a page. A pinch on a trackpad comes with Control, in small steps.
    const clicks = (event.deltaY / [100, 3, 1][event.deltaMode]) * (event.ctrlKey ? 7 : 1);
    floats[devices.wheel] -= Math.max(-3, Math.min(clicks, 3));
  }
  addEventListener("wheel", turnWheel, { passive: false });
  canvas.oncontextmenu = (event) => event.preventDefault();
  document.onpointerlockchange = () => {
    // The browser keeps Escape to itself when that frees the mouse.
    if (!document.pointerLockElement && floats[report.captures_mouse]) pause();
  };

  const fingers = new Array(manifest.touches).fill(null);
  function touch(event, isDown, isUp) {
    if (isDown && fingers.includes(null)) fingers[fingers.indexOf(null)] = event.pointerId;
    const slot = fingers.indexOf(event.pointerId);
    if (slot < 0) return;
    floats.set([event.clientX, event.clientY, !isUp], devices.touches + 4 * slot);
    floats[devices.touches + 4 * slot + 3] += isDown;
    if (isUp) {
      fingers[slot] = null;
      onActing();
    }
  }
  onpointerdown = onpointermove = onpointerup = onpointercancel = (event) => {
    const isDown = event.type === "pointerdown";
    const isUp = !isDown && event.type !== "pointermove";
    if (isDown) {
      floats[devices.is_touch] = event.pointerType === "touch";
      focus();
      showFocus(true);
    }
    if (event.pointerType === "touch") return touch(event, isDown, isUp);
    floats.set([event.clientX, event.clientY], devices.pointer_x);
    // Shift may have gone down before a frame had the focus.
    hold("shift", event.shiftKey ? manifest.keys.ShiftLeft : 0);
    const isLocked = document.pointerLockElement;
    if (isDown && floats[report.captures_mouse] && !isLocked) canvas.requestPointerLock()?.catch(() => {});
    else if (isDown || isUp) hold("mouse", isDown && event.button === 0 ? bits.pointer : 0);
    if (isLocked || event.buttons) {
      const at = isLocked || event.buttons & 1 ? devices.mouse_x : devices.pan_x;
      floats[at] += event.movementX;
      floats[at + 1] += event.movementY;
    }
  };

  function gamepad() {
    try { return navigator.getGamepads().find(Boolean); } catch { /* A host page may forbid gamepads. */ }
  }

  return () => {
    const pad = gamepad();
    floats.set(pad?.axes.slice(0, 4) ?? [0, 0, 0, 0], devices.sticks);
    for (const [button, bit] of manifest.pad) hold(button, pad?.buttons[button]?.pressed ? bit : 0);
    if (document.pointerLockElement && !floats[report.captures_mouse]) document.exitPointerLock();
  };
}
