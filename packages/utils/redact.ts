const SECRET_KEY =
  /pass(word|wd|phrase)|secret|token(?!_?(id|name|count))(?!s)|(api|access|private)[-_ ]?key|authorization|cookie|credential/i;
/** Matches secrets inside any text: Mortise tokens, bearer headers, a URL's password, and JSON or code in a string. */
const SECRET_TEXT =
  /mrt_[\da-f]+|(\bBearer )[\w.~+/=-]{16,}|(:\/\/[^\s:/@]{0,100}:)[^\s/@]+(?=@)|((?:password|secret|token|key)(?:"\s?:\s?"|=))[^"&\n]+|(password['"]?\s?:\s?(['"`]))(?:\\.|(?!\5)[^\\\n])+/gi;
const REDACTED = '[redacted]';
const LONGEST_TEXT = 1000;
const DEEPEST = 12;
const BUDGET = 8000;

/** Takes recognisable secrets out of text, and cuts it to `limit` characters. */
export function redactText(text: string, limit: number = LONGEST_TEXT): string {
  // Looks a little past the cut, so that a secret lying across it is still recognised.
  const start = text.slice(0, limit + 200);
  // A search is far quicker than a replacement that finds nothing.
  const kept = start.search(SECRET_TEXT) < 0 ? start : start.replace(SECRET_TEXT, `$1$2$3$4${REDACTED}`);
  if (text.length <= limit) return kept;
  return `${kept.slice(0, limit).toWellFormed()}… (${text.length} characters)`;
}

/** Makes a copy that is safe to log: about 8,000 characters of plain JSON at most, without apparent secrets. */
export function redact(value: unknown): unknown {
  let left = BUDGET;

  const copyText = (text: string): string => {
    const kept = redactText(text, Math.min(LONGEST_TEXT, Math.max(left, 50)));
    left -= kept.length;
    return kept;
  };

  const copyList = (items: readonly unknown[], depth: number): unknown[] => {
    const kept: unknown[] = [];
    while (kept.length < items.length && left > 0) kept.push(copy(items[kept.length], depth));
    return kept.length < items.length ? [...kept, `… (${items.length} items)`] : kept;
  };

  const copyRecord = (record: Record<string, unknown>, depth: number): Record<string, unknown> => {
    const keys = Object.keys(record);
    const kept: [string, unknown][] = [];
    // A JSON Patch operation names its field in `path`.
    const patchesSecret = typeof record.path === 'string' && SECRET_KEY.test(record.path);
    for (const key of keys) {
      if (left <= 0) break;
      const isSecret = SECRET_KEY.test(key) || (patchesSecret && key !== 'path' && key !== 'op');
      kept.push([copyText(key), copy(isSecret ? REDACTED : record[key], depth)]);
    }
    if (kept.length < keys.length) kept.push(['…', `${keys.length} keys`]);
    return Object.fromEntries(kept);
  };

  const copy = (item: unknown, depth: number): unknown => {
    left -= 6;
    if (typeof item === 'string') return copyText(item);
    if (typeof item === 'bigint') return String(item);
    if (typeof item === 'number') left -= String(item).length;
    if (item instanceof Date) return item.toJSON();
    if (item instanceof Error) return copyText(`${item.name}: ${item.message}`);
    if (typeof item !== 'object' || item === null) return item;
    if (depth === DEEPEST || ArrayBuffer.isView(item)) return '…';
    return Array.isArray(item) ? copyList(item, depth + 1) : copyRecord(item as Record<string, unknown>, depth + 1);
  };

  return copy(value, 0);
}
