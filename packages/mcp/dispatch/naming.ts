import { remember, suggest } from '../../utils/index.ts';
import type { McpToolInfo } from '../types/index.ts';

const MAX_NAMED = 20;

export function listNames(names: readonly string[], most: number = MAX_NAMED): string {
  return names.slice(0, most).join(', ') + (names.length > most ? `, and ${names.length - most} more` : '');
}

/** Suggests tools of the same content type, since spelling alone would turn `delete_post` into `create_post`. */
export function suggestTool(given: string, usable: readonly string[]): string {
  const subject = /^[^_]+(_.+)$/.exec(given)?.[1];
  const related = subject ? usable.filter((name) => `${name}_`.includes(`${subject}_`)) : [];
  return related.length > 0 ? `Related tools that you have: ${listNames(related)}.` : suggest(given, usable);
}

/** Turns `list_article` into `list_TYPE`. */
const patternOf = ({ name, perType }: McpToolInfo): string => (perType ? name.replace(`_${perType}`, '_TYPE') : name);

/** Groups content types by the tools that they have. */
export function typeGroups(tools: readonly McpToolInfo[]): { tools: string[]; types: string[] }[] {
  const patterns = new Map<string, string[]>();
  for (const tool of tools) if (tool.perType) remember(patterns, tool.perType, () => []).push(patternOf(tool));
  const groups = new Map<string, { tools: string[]; types: string[] }>();
  for (const [type, own] of patterns) remember(groups, own.join(), () => ({ tools: own, types: [] })).types.push(type);
  return [...groups.values()];
}

/** Names some tools. A long list is shortened with patterns that match no other tool. */
export function nameBriefly(some: readonly McpToolInfo[], all: readonly McpToolInfo[]): string {
  if (some.length <= MAX_NAMED) return listNames(some.map(({ name }) => name));
  const chosen = new Set(some);
  const ofOthers = new Set(all.filter((tool) => !chosen.has(tool)).map(patternOf));
  const whole = some.map(patternOf).filter((pattern) => !ofOthers.has(pattern));
  const single = some.filter((tool) => ofOthers.has(patternOf(tool))).map(({ name }) => name);
  return listNames([...new Set(whole), ...single]);
}
