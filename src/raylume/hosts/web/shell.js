// Starts the page and runs its frames. Rules and drawing are in the WebAssembly.

const notice = document.getElementById("notice");
function fail(error) {
  notice.textContent = `This page stopped: ${error}`;
  onblur = onfocus = onpointerdown = onkeydown = null; // They would take the message away.
  document.exitPointerLock?.();
}

// Returns a function that keeps the best score whenever it has grown.
function startScores({ manifest: { report }, floats }) {
  const key = `raylume best: ${document.title}`;
  const stored = () => Number(localStorage.getItem(key)) || 0;
  const tryStorage = (action) => {
    try { action(); } catch { /* Browsers may deny storage; the game goes on without. */ }
  };
  tryStorage(() => (floats[report.best] = stored()));
  let kept = floats[report.best];
  return () => {
    if (floats[report.best] <= kept) return;
    kept = floats[report.best];
    tryStorage(() => localStorage.setItem(key, Math.max(kept, stored())));
  };
}

function startTools() {
  const [tools, full] = ["nav", "#full"].map((name) => document.querySelector(name));
  full.hidden = !document.fullscreenEnabled;
  full.onclick = () =>
    (document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen())
      .catch(() => {});
  tools.onpointerdown = (event) => event.stopPropagation();
  return tools;
}

async function start() {
  const manifest = JSON.parse(document.getElementById("manifest").textContent);
  const { devices, report } = manifest;

  const parts = await unpackParts(manifest);
  const machine = await instantiate(await WebAssembly.compile(parts.code[0]), manifest);
  const { floats } = machine;
  await fillMemory(machine, parts);
  floats[devices.day] = Math.floor(Date.now() / 864e5);
  floats[devices.seed] = manifest.seed ?? Math.floor(Math.random() * 2 ** 30);
  floats[devices.cannot_quit] = 1;

  const advance = await startCrew(machine);
  const sound = startSound(machine, parts.sounds);
  const screen = startScreen(machine);
  const readGamepad = startInput(machine, sound.wake);
  const keepScore = startScores(machine);
  const tools = startTools();
  parts.spans = null; // They are in memory now.

  function showAllButPicture() {
    sound.update();
    screen.showHud();
    keepScore();
    tools.hidden = floats[report.is_playing];
  }
  const nextFrame = () => new Promise((done) => requestAnimationFrame(done));
  for (let last = performance.now(), now = await nextFrame(); ; ) {
    const next = nextFrame(); // Asked for now, so that a late picture is followed at once.
    readGamepad();
    screen.measure();
    floats[devices.seconds] = Math.max(now - last, 0) / 1000;
    if (await advance(showAllButPicture)) screen.showPicture();
    [last, now] = [now, await next];
  }
}

start().catch(fail);
