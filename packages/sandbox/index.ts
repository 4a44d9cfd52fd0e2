export type { Limits } from './limits.ts';
export { Sandbox } from './sandbox.ts';
export type { Failure, Outcome, Run, Script } from './types.ts';
