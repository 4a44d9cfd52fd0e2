// Strapi's helpers are synchronous, so the libraries behind them are required when a helper first needs one.
import { createRequire } from 'node:module';
import type { LoDashStatic } from 'lodash';

export const require: NodeJS.Require = createRequire(import.meta.url);

export const lodash = (): LoDashStatic => require('lodash');

export const slugify = (text: string, options: object): string =>
  require('@sindresorhus/slugify').default(text, options);
