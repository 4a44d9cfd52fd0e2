/** A Markdown list of the lines that apply. */
export const bullets = (...lines: (string | false)[]): string =>
  lines.flatMap((line) => (line ? `- ${line}` : [])).join('\n');
