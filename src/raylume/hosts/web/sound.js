// The game's sounds, and the button that mutes them.

function startSound({ manifest, floats }, parts) {
  const { devices, report, bits } = manifest;
  const sounds = parts.map((part) => Float32Array.from(new Int16Array(part), (v) => v / 32768));
  const mute = document.getElementById("mute");
  mute.hidden = !sounds.length;
  mute.onclick = () => (floats[devices.pressed] |= bits.mute);
  let audio;

  function play(samples) {
    const buffer = new AudioBuffer({ length: samples.length, sampleRate: manifest.sampleRate });
    buffer.copyToChannel(samples, 0);
    const source = new AudioBufferSourceNode(audio, { buffer });
    source.connect(audio.destination);
    source.start();
  }

  return {
    // Browsers allow sound only once the user acts, and may suspend it again.
    wake() {
      if (!sounds.length) return;
      audio ??= new AudioContext();
      if (audio.state !== "running") audio.resume().catch(() => {});
    },
    // After each tick.
    update() {
      mute.setAttribute("aria-pressed", Boolean(floats[report.is_muted]));
      const isAudible = audio?.state === "running";
      sounds.forEach((samples, number) => isAudible && (floats[report.sounds] >> number) & 1 && play(samples));
      floats[report.sounds] = 0;
    },
  };
}
