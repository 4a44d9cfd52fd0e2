import { createRequire } from 'node:module';
import { dirname } from 'node:path';

interface Manifest {
  name: string;
  version: string;
  description: string;
  files: string[];
  devDependencies: Record<string, string>;
}

const require = createRequire(import.meta.url);
const file = require.resolve('mortise-cms/package.json');

export const packageRoot = dirname(file);
export const manifest = require(file) as Manifest;
