export type * from './capability.ts';
export type * from './change-sets.ts';
export type * from './config.ts';
export type * from './context.ts';
export type * from './definitions.ts';
export type * from './results.ts';
export type * from './service.ts';
export type * from './tools.ts';
