import { invalid, quoted } from '../limits.ts';

export type Decimal = 'point' | 'comma';

/** Thousands are grouped in threes, or in India in twos before the last three. */
const pattern = (group: string, mark: string): RegExp =>
  new RegExp(
    `^(\\d*|[1-9]\\d{0,2}(?:(?:[${group} '’]\\d{3})+|(?:,\\d\\d)+,\\d{3}))(?:${mark}(\\d*))?(e[+-]?\\d+)?$`,
    'i',
  );
const PATTERNS = { point: pattern(',', '\\.'), comma: pattern('.', ',') };

/** Gives what the text means with each decimal mark, in JavaScript's spelling. */
export function numberReadings(text: string): Partial<Record<Decimal, string>> {
  if (text.length > 400) return {};
  const plain = text
    .normalize('NFKC')
    .replaceAll('−', '-')
    .replace(/\p{Sc}/u, '')
    .trim();
  const negative = /^(?:-(.*)|\((.*)\)|(.*)-)$/.exec(plain)?.slice(1).join('');
  const digits = (negative ?? plain.replace(/^\+/, '')).trim();
  const readings: Partial<Record<Decimal, string>> = {};
  for (const decimal of ['point', 'comma'] as const) {
    const [, whole = '', fraction = '', exponent = ''] = PATTERNS[decimal].exec(digits) ?? [];
    if (whole + fraction)
      readings[decimal] =
        `${negative ? '-' : ''}${whole.replace(/\D/g, '') || 0}${fraction && `.${fraction}`}${exponent}`;
  }
  return readings;
}

/** Without a known decimal mark, the text must leave no doubt. */
export function readNumber(text: string, decimal: Decimal | undefined): string {
  const readings = numberReadings(text);
  const { point, comma } = readings;
  const [either, chosen] = [point ?? comma, decimal && readings[decimal]];
  if (either === undefined) throw invalid(`${quoted(text)} is not a number`);
  if (chosen) return chosen;
  if (decimal) throw invalid(`${quoted(text)} is not a number with a decimal ${decimal}`);
  if (point === undefined || comma === undefined || point === comma) return either;
  throw invalid(`${quoted(text)} may mean ${point} or ${comma}. Set the option decimal to point or comma`);
}
