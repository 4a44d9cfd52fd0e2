import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import release from '@jitl/quickjs-wasmfile-release-sync';
import {
  newQuickJSWASMModuleFromVariant,
  newVariant,
  type QuickJSContext,
  type QuickJSHandle,
  type QuickJSSyncVariant,
} from 'quickjs-emscripten-core';
import { PRELUDE } from './prelude.ts';

interface Memory {
  grow(pages: number): number;
}

/** TypeScript describes WebAssembly only together with the DOM. */
declare const WebAssembly: {
  Module: new (bytes: Uint8Array) => object;
  Memory: new (pages: { initial: number; maximum: number }) => Memory;
};

const PAGE_BYTES = 65_536;
const INITIAL_PAGES = 256;
/** The build sets aside 5 MiB. This part allows some thousands of nested calls. */
const STACK_BYTES = 2 ** 20;

const wasmFile = createRequire(import.meta.url).resolve('@jitl/quickjs-wasmfile-release-sync/wasm');
const wasmModule = new WebAssembly.Module(readFileSync(wasmFile));

/** The prelude takes these functions in this order. */
const HOST_FUNCTIONS = ['send', 'log', 'finish', 'fail'] as const;
export type HostFunctions = Record<(typeof HOST_FUNCTIONS)[number], (...values: QuickJSHandle[]) => void>;

/** Each script gets QuickJS in its own WebAssembly instance, which is dropped whole afterwards. */
export interface Interpreter {
  context: QuickJSContext;
  exports: QuickJSHandle;
  outOfMemory: boolean;
  listener: HostFunctions | undefined;
}

export async function createInterpreter(memoryBytes: number): Promise<Interpreter> {
  // QuickJS's own limit miscounts in this build, so the memory itself is capped.
  const wasmMemory = new WebAssembly.Memory({ initial: INITIAL_PAGES, maximum: Math.floor(memoryBytes / PAGE_BYTES) });
  const variant = newVariant(release as unknown as QuickJSSyncVariant, { wasmModule, wasmMemory });
  const context = (await newQuickJSWASMModuleFromVariant(variant)).newContext();
  context.runtime.setMaxStackSize(STACK_BYTES);

  const functions = HOST_FUNCTIONS.map((name) =>
    context.newFunction(name, (...values) => interpreter.listener?.[name](...values)),
  );
  const prelude = context.evalCode(PRELUDE, 'prelude').unwrap();
  const exports = context.callFunction(prelude, context.undefined, functions).unwrap();
  const interpreter: Interpreter = { context, exports, outOfMemory: false, listener: undefined };

  // The allocator asks again for less after a refusal, so its last attempt decides.
  const grow = wasmMemory.grow.bind(wasmMemory);
  wasmMemory.grow = (pages) => {
    interpreter.outOfMemory = true;
    const before = grow(pages);
    interpreter.outOfMemory = false;
    return before;
  };
  return interpreter;
}
