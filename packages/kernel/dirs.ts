import { join } from 'node:path';

export type AppDirs = Record<
  'root' | 'src' | 'api' | 'components' | 'extensions' | 'policies' | 'middlewares' | 'config',
  string
>;

export interface Dirs {
  app: AppDirs;
  /** These are the same as `app`, since nothing is built. */
  dist: AppDirs;
  static: { public: string };
}

export function createDirs(root: string): Dirs {
  const src = join(root, 'src');
  const app = {
    root,
    src,
    api: join(src, 'api'),
    components: join(src, 'components'),
    extensions: join(src, 'extensions'),
    policies: join(src, 'policies'),
    middlewares: join(src, 'middlewares'),
    config: join(root, 'config'),
  };
  return { app, dist: app, static: { public: join(root, 'public') } };
}
