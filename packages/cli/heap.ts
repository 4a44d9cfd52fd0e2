// V8 sizes its heap for a short-lived page on a machine that has memory to spare. These settings suit a server.
import { setFlagsFromString } from 'node:v8';

/** Nearly all that loading makes is kept, which V8 would answer by growing its young generation to the limit. */
export function tuneHeapForLoading(): void {
  setFlagsFromString('--semi-space-growth-factor=1');
  // Else what requests make is taken for long-lived where loading made the like, and keeps all that it points to.
  setFlagsFromString('--no-allocation-site-pretenuring');
  // The default lets garbage grow to three times the size of what is alive.
  setFlagsFromString('--heap-growing-percent=60');
}

export function tuneHeapForServing(): void {
  setFlagsFromString('--semi-space-growth-factor=2');
}
