import { Content, type Schema, type SchemaPlan } from '../content/index.ts';
import { errors } from '../utils/index.ts';
import { defineContent } from './subsystems/content.ts';
import type { Strapi } from './strapi.ts';

/**
 * What a start would do if these content types were added, or replaced those with their uids. It changes nothing. A
 * mistake in a schema is a `ValidationError`.
 */
export async function planContentTypes(strapi: Strapi, changed: readonly Schema[]): Promise<SchemaPlan> {
  const trial = new Content({ db: strapi.db, creator: strapi.content.creator });
  trial.locales = strapi.content.locales;
  try {
    defineContent(strapi, trial, changed);
  } catch (error) {
    throw new errors.ValidationError((error as Error).message);
  }
  return trial.evolution.plan(false);
}
