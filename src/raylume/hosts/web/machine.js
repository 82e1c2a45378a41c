// One instance of the WebAssembly, with a memory of its own. The page has one, and so has each helper.
"use strict";

async function instantiate(module, manifest) {
  const memory = new WebAssembly.Memory({ initial: Math.ceil(manifest.memory / 65536) });
  const stack = new WebAssembly.Global({ value: "i32", mutable: true }, manifest.stack);
  const env = { __linear_memory: memory, __stack_pointer: stack };
  const { exports } = await WebAssembly.instantiate(module, { env });
  return {
    module,
    manifest,
    bytes: new Uint8Array(memory.buffer),
    floats: new Float64Array(memory.buffer),
    integers: new BigInt64Array(memory.buffer),
    pixels: new Int32Array(memory.buffer, manifest.pixels),
    call(name) {
      const result = Number(exports[name](...manifest.calls[name]));
      if (result < 0) throw faultIn(memory.buffer, manifest.fault);
      return result;
    },
  };
}

// Why a game's rules stopped, from the fields of their `Fault`.
function faultIn(buffer, fault) {
  const [site, text, length, ...numbers] = fault ? new BigInt64Array(buffer, 8 * fault.at, 5) : [];
  if (!site && !length) return new Error("a check in the game failed");
  const cause = new TextDecoder().decode(new Uint8Array(buffer, Number(text), Number(length))) || fault.cause;
  const place = site ? `${fault.sites[Number(site) - 1]}: ` : "";
  return new Error(`${place}${cause.replace(/#/g, () => numbers.shift() ?? "#")}`);
}

// Milliseconds, on a clock that all threads agree on.
const clock = () => performance.timeOrigin + performance.now();

// Draw this thread's parts of the picture. `edges` run from 0 to 1, with one more than there are threads.
function drawShare(machine, thread, edges) {
  const { integers, manifest: { order, turn } } = machine;
  // A path-traced pixel's samples add up in one thread's memory, so it stays with that thread.
  if (!integers[order.first_sample]) machine.edges = edges;
  const threads = edges.length - 1;
  integers[order.threads] = BigInt(threads);
  integers[turn.turn] = 0n;
  machine.call("draw"); // With no turn, it only counts the parts.
  const parts = Number(integers[turn.tasks]);
  const spare = Math.max(parts - threads, 0); // after each thread has one
  const edge = (at) => Math.min(at + Math.round(machine.edges[at] * spare), parts);
  integers[order.next_task] = BigInt(edge(thread));
  integers[turn.turn] = BigInt(edge(thread + 1) - edge(thread));
  integers[turn.picture] = -1n;
  machine.call("draw");
}
