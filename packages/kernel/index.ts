export { mergeConfig, type Config } from './config.ts';
export { env, type Env } from './env.ts';
export { at } from './failure.ts';
export { loadEnvFile } from './loading/config-files.ts';
export { findCode } from './loading/files.ts';
export type * from './http/types.ts';
export { createKernel, type KernelOptions } from './kernel.ts';
export type { Attribute, ComponentSchema, ContentTypeSchema, SchemaDefinition } from './schemas.ts';
export type * from './types.ts';
