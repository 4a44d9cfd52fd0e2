import type { Core, McpConnection, McpDocuments, PermissionInput } from '../mortise/index.ts';

export interface TestAppOptions {
  /** The app's folder. Default: the working directory or, if `plugins` is given, an empty app. */
  appDir?: string;
  /** As in `config/plugins`, with `resolve` a path from the working directory. */
  plugins?: Core.Config.Plugin;
  /** Merged over the app's settings, by the name of their file, as in `{ server: { mcp: { … } } }`. Data only. */
  config?: Record<string, unknown>;
  env?: Record<string, string>;
  /** The address of a PostgreSQL server, on which a database is made and dropped. Default: SQLite. */
  postgres?: string;
  /** Runs as under `mortise develop`, with `devModeOnly` capabilities. */
  develop?: boolean;
}

export interface TestCallerOptions {
  /** What the token is issued with. Default: all that its owner holds. */
  permissions?: readonly PermissionInput[];
  /** The role of the token's owner, who is a new user each time. Default: super admin. */
  role?: string;
  scopes?: readonly string[];
  /** Default: `/mcp`. */
  endpoint?: string;
}

export interface TestCaller extends McpConnection {
  /** The secret, for a client that connects over HTTP. */
  readonly token: string;
  readonly userId: number;
  /** Calls a tool, and gives its structured content or else its text. A failure rejects with that text. */
  call<Result = Core.Service>(name: string, args?: object): Promise<Result>;
  /** Waits for the end of a background tool's job, and gives its result. A job that fails or is cancelled rejects. */
  waitForJob<Result = Core.Service>(jobId: string): Promise<Result>;
}

/** Stands for an object in the app's process. Its methods take and give data, and all are asynchronous. */
export type Remote<Target> = {
  [Name in keyof Target]: Target[Name] extends (...args: infer Args) => infer Result
    ? (...args: Args) => Promise<Awaited<Result>>
    : never;
};

export interface TestApp {
  /** Where the app listens, on 127.0.0.1. */
  readonly url: string;
  /** `strapi.documents`, which may do anything. Use it to seed and to check. */
  readonly documents: McpDocuments;
  service: <Service = undefined>(uid: string) => Service extends undefined ? Core.Service : Remote<Service>;
  /** Calls any other method of `strapi` by its path, as in `invoke('config.get', 'server.port')`. */
  invoke: <Result = Core.Service>(path: string, ...args: unknown[]) => Promise<Result>;
  /** Issues a token, and gives what a client with it would see. */
  connect: (options?: TestCallerOptions) => Promise<TestCaller>;
  /** Interrupts the running jobs as a restart does, and lets them go on from their checkpoints. */
  restartJobs: () => Promise<void>;
  /** Ends the app, and removes its database and uploads. */
  stop: () => Promise<void>;
}

/** The test's process can ask these of the app's process. */
export interface Operations {
  start(options: TestAppOptions): Promise<string>;
  issue(options: TestCallerOptions): Promise<Pick<TestCaller, 'token' | 'userId'>>;
  mcp(token: string, endpoint: string | undefined, method: string, args: unknown[]): Promise<unknown>;
  documents(uid: string, method: string, args: unknown[]): unknown;
  service(uid: string, method: string, args: unknown[]): unknown;
  invoke(path: string, args: unknown[]): unknown;
}

export interface Request {
  id: number;
  operation: keyof Operations;
  args: unknown[];
}

export interface Reply {
  id: number;
  value?: unknown;
  error?: { name: string; message: string; status?: number; details?: unknown };
}
