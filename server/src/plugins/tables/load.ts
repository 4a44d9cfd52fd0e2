import type { Core } from 'mortise-cms/internal';
import type { Tables } from './service.ts';

/** The readers and writers, and their libraries, load on first use. */
export const loadTables = async (strapi: Core.Strapi): Promise<Tables> =>
  new (await import('./service.ts')).Tables(strapi);
