export const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

/** Shows two significant digits below 100, and whole numbers from there on. */
export const figure = (number) =>
  number.toLocaleString('en', number < 100 ? { maximumSignificantDigits: 2 } : { maximumFractionDigits: 0 });

export function printMarkdownTable(header, rows) {
  const line = (cells) => `| ${cells.join(' | ')} |`;
  console.log(['', line(header), `|${'---|'.repeat(header.length)}`, ...rows.map(line)].join('\n'));
}
