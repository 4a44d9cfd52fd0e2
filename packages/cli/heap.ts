// V8 sizes its heap for a web page on a machine with memory to spare. These settings suit a server.
// Once a flag has changed, Node compiles its own modules without their cache, so the large ones are loaded first.
import 'node:crypto';
import 'node:http';
import 'node:zlib';
import { setFlagsFromString } from 'node:v8';

export function limitHeapGrowth(): void {
  // Else what a request makes is born old wherever loading made the like, and keeps all that it points to.
  setFlagsFromString('--no-allocation-site-pretenuring');
  // By default, garbage may grow to three times the size of what is alive.
  setFlagsFromString('--heap-growing-percent=60');
}

/** Nearly all that loading makes is kept, which V8 would answer by growing its young generation to the limit. */
export function holdYoungGeneration(): { release(): void } {
  setFlagsFromString('--semi-space-growth-factor=1');
  return { release: () => setFlagsFromString('--semi-space-growth-factor=2') };
}
