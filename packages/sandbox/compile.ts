import { transformSync } from '@swc/wasm-typescript';
import type { Failure } from './types.ts';

const ADVICE: [RegExp, string][] = [
  [/'import'/, ' A script has no modules. It has `tools` and `console`.'],
  [/strip-only/, ' Use a plain object or function instead.'],
];

/** Wraps the script in a function and blanks out its types, so every line keeps its number. */
export function compile(code: string): string | Failure {
  try {
    return transformSync(`(async function () {'use strict';${code}\n})`, { mode: 'strip-only', module: false }).code;
  } catch (error) {
    // A fault in the source is thrown as a plain object.
    if (error instanceof Error) throw error;
    const { message, startLine } = error as { message: string; startLine: number };
    const advice = ADVICE.find(([about]) => about.test(message))?.[1] ?? '';
    const line = Math.min(startLine, code.split(/\r\n?|\n/).length);
    return { kind: 'syntax', message: `SyntaxError: ${message}.${advice}`, line };
  }
}
