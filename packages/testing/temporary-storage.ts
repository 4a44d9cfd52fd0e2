import { randomBytes } from 'node:crypto';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { mergeConfig, type Config } from '../kernel/index.ts';
import type { Core } from '../mortise/index.ts';
import type { TestAppOptions } from './types.ts';

const withAbsolutePaths = (plugins: Core.Config.Plugin): Core.Config.Plugin =>
  Object.fromEntries(
    Object.entries(plugins).map(([name, entry]) => [
      name,
      typeof entry === 'object' && entry.resolve ? { ...entry, resolve: resolve(entry.resolve) } : entry,
    ]),
  );

async function runOnServer(server: string, statement: string): Promise<void> {
  const client = new (await import('pg')).default.Client(server);
  await client.connect();
  await client.query(statement).finally(() => client.end());
}

/** Owns a test app's temporary folder and database, and points the app's settings at them. */
export class TemporaryStorage {
  readonly #dir = mkdtempSync(join(tmpdir(), 'mortise-test-'));
  readonly #name = `mortise_test_${randomBytes(8).toString('hex')}`;
  readonly #options: TestAppOptions;
  #postgres: URL | undefined;

  constructor(options: TestAppOptions) {
    this.#options = options;
    mkdirSync(join(this.#dir, 'src'));
  }

  get appDir(): string {
    return resolve(this.#options.appDir ?? (this.#options.plugins ? this.#dir : '.'));
  }

  async create(): Promise<void> {
    const { postgres } = this.#options;
    if (!postgres) return;
    await runOnServer(postgres, `create database ${this.#name}`);
    this.#postgres = Object.assign(new URL(postgres), { pathname: this.#name });
  }

  configure(config: Config): void {
    const merge = (sections: object): void => {
      for (const [name, values] of Object.entries(sections)) config.set(name, mergeConfig(config.get(name), values));
    };
    if (this.appDir === this.#dir) merge({ server: { mcp: { enabled: true }, app: { keys: [this.#name] } } });
    merge({
      server: { url: '', cron: { enabled: false } },
      admin: { firstToken: false, serveAdminPanel: false },
      plugins: withAbsolutePaths(this.#options.plugins ?? {}),
    });
    merge(this.#options.config ?? {});
    // These come last, so that nothing can point a test at the app's real data.
    merge({
      server: { host: '127.0.0.1', port: 0, dirs: { public: join(this.#dir, 'public') } },
      plugins: { upload: { config: { provider: 'local' } } },
    });
    config.set('database', {
      connection: this.#postgres
        ? { client: 'postgres', connection: { connectionString: this.#postgres.href } }
        : { client: 'sqlite', connection: { filename: join(this.#dir, 'data.db') } },
    });
  }

  async remove(): Promise<void> {
    rmSync(this.#dir, { recursive: true, force: true });
    if (this.#postgres) await runOnServer(this.#options.postgres!, `drop database ${this.#name} with (force)`);
  }
}
