// The threads that draw a picture. Sharing memory would need special headers, so each has its own copy.

const MOST_THREADS = 8;
const MEMORY_FOR_COPIES = 1 / 8; // of the device's

function ask(worker, message, transfer) {
  worker.postMessage(message, transfer);
  return new Promise((done, fail) => {
    worker.onmessage = ({ data }) => done(data);
    worker.onerror = (event) => {
      event.preventDefault();
      fail(new Error(event.message));
    };
  });
}

// A helper that cannot start is done without.
async function hireHelpers({ module, manifest, bytes }) {
  const size = manifest.filled.reduce((sum, [, length]) => sum + length, 0);
  const room = Math.floor(((navigator.deviceMemory ?? 4) * 2 ** 30 * MEMORY_FOR_COPIES) / size);
  const length = Math.min((navigator.hardwareConcurrency || 1) - 1, MOST_THREADS - 1, room);
  const source = ["machine", "helper"].map((id) => document.getElementById(id).textContent);
  const url = URL.createObjectURL(new Blob(source, { type: "text/javascript" }));
  async function hire() {
    const worker = new Worker(url);
    const image = manifest.filled.map(([address, length]) => [address, bytes.slice(address, address + length)]);
    await ask(worker, { module, manifest, image }, image.map(([, part]) => part.buffer));
    return { worker, parcel: new Int32Array() };
  }
  const hired = await Promise.allSettled(Array.from({ length }, hire));
  return hired.flatMap(({ value }) => value ?? []);
}

// Returns a function that ticks, calls `meanwhile`, and resolves to whether it drew a picture.
async function startCrew(machine) {
  const { floats, pixels, manifest: { devices, report, shared } } = machine;
  const helpers = await hireHelpers(machine);
  let shares = new Array(helpers.length + 1).fill(1 / (helpers.length + 1));

  function unpack({ parcel, count }) {
    for (let run = 0, at = count; run < count; run += 2) {
      pixels.set(parcel.subarray(at, (at += parcel[run + 1] - parcel[run])), parcel[run]);
    }
  }
  // Cores differ, and so do the parts of a picture: a thread that finished late gets less next time.
  function rebalance(times) {
    const wishes = shares.map((share, at) => Math.max(share, 0.01) / Math.max(times[at], 0.1) ** 0.25);
    const total = wishes.reduce((a, b) => a + b);
    shares = wishes.map((wish) => wish / total);
  }

  return async (meanwhile) => {
    const posted = clock();
    const input = shared.map(([at, length]) => [at, floats.slice(at, at + length)]);
    let edge = 0;
    const edges = [0, ...shares.map((share) => (edge += share))];
    const replies = Promise.all(helpers.map(async (helper, at) => {
      const { worker, parcel } = helper;
      const reply = await ask(worker, { input, thread: at + 1, edges, parcel }, [parcel.buffer]);
      helper.parcel = reply.parcel;
      unpack(reply);
      return reply.finished;
    }));
    replies.catch(() => {}); // If this thread fails too, its error is the one to show.

    machine.call("tick");
    meanwhile();
    const hasPicture = floats[report.width] > 0;
    const began = clock();
    if (hasPicture) drawShare(machine, 0, edges);
    const finishes = [clock(), ...(await replies)];
    if (!hasPicture) return false;
    floats[devices.draw_seconds] = (clock() - began) / 1000;
    rebalance(finishes.map((finished) => finished - posted));
    return true;
  };
}
