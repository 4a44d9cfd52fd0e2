// V8 sizes its heap for a web page on a machine with memory to spare. These settings suit a server.
// Once a flag has changed, Node compiles its own modules without their cache, so the large ones are loaded first.
import 'node:crypto';
import 'node:http';
import 'node:zlib';
import { setFlagsFromString } from 'node:v8';

export function limitHeapGrowth(): void {
  // V8 would otherwise put a request's objects in the old generation wherever startup made long-lived ones.
  setFlagsFromString('--no-allocation-site-pretenuring');
  // By default, garbage may grow to three times the size of what is alive.
  setFlagsFromString('--heap-growing-percent=60');
}

/** Most objects made at startup survive, so V8 would otherwise grow its young generation to the limit. */
export function holdYoungGeneration(): { release(): void } {
  setFlagsFromString('--semi-space-growth-factor=1');
  return { release: () => setFlagsFromString('--semi-space-growth-factor=2') };
}
