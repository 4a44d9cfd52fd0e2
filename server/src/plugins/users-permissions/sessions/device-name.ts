/** Many browsers also name Chrome and Safari, and phones also name Linux or a Mac, so the first match counts. */
const BROWSERS = Object.entries({
  Edge: /Edg\w*\//,
  Opera: /OPR\//,
  'Samsung Internet': /SamsungBrowser\//,
  Firefox: /Firefox\/|FxiOS\//,
  Chrome: /Chrom(e|ium)\/|CriOS\//,
  Safari: /Safari\//,
});
const SYSTEMS = Object.entries({
  Windows: /Windows/,
  iOS: /iP(hone|ad|od)/,
  Android: /Android/,
  macOS: /Macintosh/,
  ChromeOS: /CrOS/,
  Linux: /Linux/,
});

/** Gives a label such as "Firefox on Linux", by which a member can recognise a session. */
export function deviceNameOf(userAgent: string): string | undefined {
  const start = userAgent.slice(0, 500);
  const names = [BROWSERS, SYSTEMS].flatMap((known) => known.find(([, pattern]) => pattern.test(start))?.[0] ?? []);
  return names.join(' on ') || undefined;
}
