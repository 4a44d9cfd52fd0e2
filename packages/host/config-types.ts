import type { DatabaseConfig } from '../database/index.ts';
import type { Env, NamedEntry, Unchecked } from '../kernel/index.ts';
import type { McpConfig } from '../mcp/index.ts';
import type { CronTasks } from './subsystems/cron.ts';

export declare namespace Shared {
  interface ConfigParams {
    env: Env;
  }
}

export interface Server {
  host?: string;
  port?: number;
  url?: string;
  proxy?: boolean | { koa?: boolean; ipHeader?: string; maxIpsCount?: number };
  app?: { keys?: string[] };
  cron?: { enabled?: boolean; tasks?: CronTasks };
  mcp?: McpConfig;
  maxOpenRequests?: number;
  shutdownDelay?: number;
  shutdownTimeout?: number;
  [section: string]: Unchecked;
}

export interface Database {
  connection: DatabaseConfig & Record<string, Unchecked>;
  settings?: Record<string, unknown>;
}

export declare namespace Database {
  type ClientKind = 'sqlite' | 'postgres' | 'mysql';
}

export type Plugin = Record<string, boolean | { enabled?: boolean; resolve?: string; config?: object }>;
export type Middlewares = (string | NamedEntry)[];
export type Api = Record<string, Unchecked>;

export interface PreviewParams {
  documentId: string;
  locale: string | undefined;
  status: 'draft' | 'published';
  /** The site sends this in the header `Mortise-Preview`, to read drafts. */
  previewKey: string;
  /** Inside a change set, the site sends this in the header `Mortise-Change-Set`. */
  changeSetKey?: string;
}

export interface Admin {
  preview?: {
    enabled?: boolean;
    config?: { handler?(uid: string, params: PreviewParams): unknown; [setting: string]: Unchecked };
  };
  [section: string]: Unchecked;
}
