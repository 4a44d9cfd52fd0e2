import { isRecord } from '../../utils/index.ts';
import type { Values } from '../schema/model.ts';

/** A file's `alternativeTexts` has its translations by locale. A locale falls back on its language, and then its `alternativeText`. */
export function alternativeTextIn(locale: string, { alternativeText, alternativeTexts }: Values): unknown {
  const texts = isRecord(alternativeTexts) ? [locale, locale.split('-')[0]!].map((code) => alternativeTexts[code]) : [];
  return texts.find((text) => typeof text === 'string') ?? alternativeText ?? null;
}
