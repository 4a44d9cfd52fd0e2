import { remember } from '../../utils/index.ts';
import type { ToolView } from '../dispatch/endpoint.ts';
import { camelCase } from '../registry/script-names.ts';
import type { Tool } from '../registry/tool.ts';

const NAME_WEIGHT = 4;
const SHORTEST_PREFIX = 4;
/** Matches this far below the best are noise. */
const LEAST_SHARE = 0.4;

const STOP_WORDS = new Set('a an and by for from in it its my of on or the to tool with'.split(' '));
/** Maps the words that people use to the words in tool names. */
const SYNONYMS = new Map(
  Object.entries({
    list: 'find search browse count filter query',
    get: 'read show fetch view',
    create: 'add new make',
    update: 'edit change modify set rename translate write',
    delete: 'remove erase',
    restore: 'undo revert',
    revision: 'history',
  }).flatMap(([usual, others]) => others.split(' ').map((word) => [word, usual] as const)),
);

const singular = (word: string): string => word.replace(/(?<=..)ie$|(?<=..)ies$/, 'y').replace(/(?<=..[^s])s$/, '');

function wordsOf(text: string): string[] {
  const spaced = text.replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2').toLowerCase();
  return (spaced.match(/\p{L}+|\p{N}+/gu) ?? []).map(singular).filter((word) => !STOP_WORDS.has(word));
}

const vocabularies = new WeakMap<ToolView, Map<string, number>>();

/** Only the operations that the caller is shown count, so that a search says nothing of the others. */
function vocabularyOf(view: ToolView): Map<string, number> {
  return remember(vocabularies, view, () => {
    const { name, title = '', description, domain } = view.tool.info;
    const actions = view.operations.map((each) => `${each.action ?? ''} ${each.description}`);
    const weighed = (text: string, weight: number): [string, number][] => wordsOf(text).map((word) => [word, weight]);
    return new Map([...weighed([title, description, domain, ...actions].join(' '), 1), ...weighed(name, NAME_WEIGHT)]);
  });
}

function weightIn(vocabulary: Map<string, number>, word: string): number {
  const usual = SYNONYMS.get(word);
  let best = vocabulary.get(word) ?? 0;
  for (const [known, weight] of vocabulary) {
    if (known === usual || (usual ?? word) === SYNONYMS.get(known)) best = Math.max(best, weight * 0.75);
    else if (
      Math.min(word.length, known.length) >= SHORTEST_PREFIX &&
      (known.startsWith(word) || word.startsWith(known))
    )
      best = Math.max(best, weight * 0.4);
  }
  return best;
}

const spelling = (name: string): string => camelCase(name).toLowerCase();

/** Finds tools by name, whether it is written in snake, kebab or camel case. */
export const named = (views: readonly ToolView[], name: string): ToolView[] =>
  views.filter(({ tool }) => spelling(tool.name) === spelling(name.replace(/^tools\./, '')));

/** Returns the best match first. A query that consists of tool names returns only those tools. */
export function rank(views: readonly ToolView[], query: string): ToolView[] {
  const exact = query.match(/[\w.-]+/g)?.map((name) => named(views, name)) ?? [];
  if (exact.length > 0 && exact.every((found) => found.length > 0)) return [...new Set(exact.flat())];

  const scores = new Map<ToolView, number>();
  for (const word of new Set(wordsOf(query))) {
    const weights = views.map((view) => [view, weightIn(vocabularyOf(view), word)] as const);
    const hits = weights.filter(([, weight]) => weight > 0);
    const rarity = Math.log(1 + views.length / hits.length);
    for (const [view, weight] of hits) scores.set(view, (scores.get(view) ?? 0) + weight * rarity);
  }
  const length = ({ name }: Tool): number => wordsOf(name).length;
  const ranked = [...scores].sort(([a, first], [b, second]) => second - first || length(a.tool) - length(b.tool));
  const least = (ranked[0]?.[1] ?? 0) * LEAST_SHARE;
  return ranked.filter(([, score]) => score >= least).map(([view]) => view);
}
