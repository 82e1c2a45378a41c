// A worker. It takes the same steps as the page from the same input, and draws a share of each picture.
let machine;
let blanked = 0;

onmessage = async ({ data: { module, manifest, image } }) => {
  try {
    machine = await instantiate(module, manifest);
    for (const [address, bytes] of image) machine.bytes.set(bytes, address);
    onmessage = ({ data }) => {
      const reply = frame(data);
      postMessage(reply, [reply.parcel.buffer]);
    };
    postMessage({});
  } catch (error) {
    reportError(error);
  }
};

// The parcel goes to and fro. It returns with the runs' starts and stops, and then their pixels.
function frame({ input, thread, edges, parcel }) {
  const { floats, pixels, manifest } = machine;
  for (const [at, values] of input) floats.set(values, at);
  machine.call("tick");
  const size = floats[manifest.report.width] * floats[manifest.report.height];
  if (!size) return { parcel, count: 0 };
  pixels.fill(manifest.undrawn, blanked, (blanked = Math.max(blanked, size)));
  drawShare(machine, thread, edges);

  const count = machine.call("find_drawn");
  const runs = new Int32Array(pixels.buffer, manifest.runs, count);
  if (parcel.length < count + size) parcel = new Int32Array(2 * count + size);
  parcel.set(runs);
  for (let run = 0, at = count; run < count; run += 2) {
    const drawn = pixels.subarray(runs[run], runs[run + 1]);
    parcel.set(drawn, at);
    drawn.fill(manifest.undrawn);
    at += drawn.length;
  }
  return { parcel, count, finished: clock() };
}
