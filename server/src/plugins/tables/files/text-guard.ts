// CSV cannot say that a cell is text. An apostrophe keeps a spreadsheet from running or converting it.

const MONTH = '(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}';
/** A spreadsheet would turn such text into a number, a date, a time or a boolean. */
const CONVERTED = new RegExp(
  `^(?:(?=\\D*\\d)[\\d\\s.,:/%$€£()e+-]*(?:[ap]m)?|[\\d\\s/-]{0,6}${MONTH}[\\s.,/-]{0,2}\\d[\\d\\s.,/-]*|\\d{1,2}[\\s/-]?${MONTH}|true|false|#[\\w/]+[!?]?)$`,
  'i',
);
const FORMULA = /^[\s"]*[=+\-@＝＋－＠]|^[\t\r]/;

const needsGuard = (text: string): boolean => {
  const bare = text.replace(/^'+/, '');
  return FORMULA.test(bare) || (bare.length < 400 && CONVERTED.test(bare));
};

/**
 * A spreadsheet that expects another delimiter starts a cell at that one or at a line break, whatever the quotes say.
 * A list's dash is harmless unless the text also has a sign with which a formula calls something.
 */
const innerStart = (text: string, guard: string): RegExp =>
  new RegExp(`([;,\\t\\r\\n])${guard}(?='*[ "]*[=@＝＠${/[(|!]/.test(text) ? '+＋－-' : ''}])`, 'g');

export const guardText = (text: string): string =>
  (needsGuard(text) ? "'" : '') + text.replace(innerStart(text, ''), "$1'");

/** Removes only the apostrophes that `guardText` would have added. */
export function unguardText(text: string): string {
  if (!text.includes("'")) return text;
  const inner = text.replace(innerStart(text, "'"), '$1');
  return inner.startsWith("'") && needsGuard(inner) ? inner.slice(1) : inner;
}
