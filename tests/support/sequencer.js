import { createRequire } from 'node:module';

const { default: Sequencer } = createRequire(import.meta.url)('@jest/test-sequencer');

/** These files are short and slow. Without times from an earlier run, jest would start them last and end on one core. */
const SLOW =
  /(generate|examples|hostile-input|corruption|hidden-content|export|nodes|merge-property|large-revisions)\.test\.ts$/;

export default class extends Sequencer {
  sort(tests) {
    return super.sort(tests).toSorted((a, b) => SLOW.test(b.path) - SLOW.test(a.path));
  }
}
