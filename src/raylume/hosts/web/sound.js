// The game's sounds and music, and the button that mutes them.

function startSound({ manifest, floats }, files) {
  const { devices, report, bits } = manifest;
  const mute = document.getElementById("mute");
  mute.hidden = !files.length;
  mute.onclick = () => (floats[devices.pressed] |= bits.mute);
  const buffers = [];
  const musicNumber = manifest.hasMusic ? files.length - 1 : -1;
  let audio;
  let music; // while it plays
  let musicTime = 0; // how far it has got or, while it plays, that less the context's time

  function play(number, offset = 0) {
    const source = new AudioBufferSourceNode(audio, { buffer: buffers[number], loop: number === musicNumber });
    source.connect(new GainNode(audio, { gain: manifest.volumes[number] })).connect(audio.destination);
    source.start(0, offset);
    return source;
  }

  function playMusic(isWanted) {
    if (isWanted && !music) {
      music = play(musicNumber, musicTime % buffers[musicNumber].duration);
      musicTime -= audio.currentTime;
    } else if (music && !isWanted) {
      music.stop();
      music = null;
      musicTime += audio.currentTime;
    }
  }
  // A hidden page gets no more frames in which to notice that the game has paused.
  document.addEventListener("visibilitychange", () => playMusic(false));

  return {
    // Browsers allow sound only once the user acts, and may suspend it again.
    wake() {
      if (!files.length) return;
      if (!audio) {
        audio = new AudioContext();
        files.forEach((file, number) =>
          audio.decodeAudioData(new Uint8Array(file).slice().buffer).then(
            (buffer) => (buffers[number] = buffer),
            (error) => console.warn(`This browser cannot play sound ${number}: ${error}`),
          ),
        );
      }
      if (audio.state !== "running") audio.resume().catch(() => {});
    },
    // After each tick.
    update() {
      mute.setAttribute("aria-pressed", Boolean(floats[report.is_muted]));
      if (audio?.state === "running") {
        buffers.forEach((_, number) => number !== musicNumber && (floats[report.sounds] >> number) & 1 && play(number));
        if (buffers[musicNumber]) playMusic(floats[report.is_playing] && !floats[report.is_muted]);
      }
      floats[report.sounds] = 0;
    },
  };
}
