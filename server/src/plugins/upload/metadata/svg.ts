// Comments stay, since they often hold a licence. They and CDATA are matched only so that nothing inside them is.
const UNCHANGED = /<!--[^]*?(?:-->|$)|<!\[CDATA\[[^]*?(?:\]\]>|$)/;
const METADATA = /(?<metadata><metadata(?:\s[^<>]*)?\/>|<metadata[\s>][^]*?<\/metadata\s*>)|<metadata[\s>][^]*/;
/** Inkscape notes the paths of files on its user's computer. */
const LOCAL_PATH = /(?<path>\s(?:sodipodi:(?:absref|docbase|docname)|inkscape:export-filename)="[^"<]*")/;
const PARTS = new RegExp([UNCHANGED, METADATA, LOCAL_PATH].map(({ source }) => source).join('|'), 'g');
/** Viewers go by the bytes, whatever type the URL names. A style sheet in CDATA can hold one too. */
const DATA_URL = /(data:[^,<>]{0,200}; *base64 *,)([^"'()<>\]]+)/gi;
const ESCAPE = /&#(x?[\da-f]+);|%([\da-f]{2})/gi;
const XML = /^(\xef\xbb\xbf)?\s*</;

const unescaped = (text: string): string =>
  text.replace(ESCAPE, (_, entity?: string, hex?: string) => String.fromCharCode(Number(`0${entity ?? `x${hex}`}`)));

/** Removes an SVG's metadata. `stripPhoto` does so for other embedded data, and gives undefined if that has none. */
export async function stripSvg(
  svg: Buffer,
  stripPhoto: (photo: Buffer) => Promise<Buffer | undefined>,
): Promise<Buffer> {
  // In Latin-1 each byte is a character, so the rest stays as it is in any encoding.
  const text = svg.toString('latin1').replace(PARTS, (found, metadata, path) => (metadata || path ? '' : found));
  let [kept, end] = ['', 0];
  for (const { 0: found, 1: scheme, 2: base64, index } of text.matchAll(DATA_URL)) {
    const data = Buffer.from(unescaped(base64!), 'base64');
    const stripped = await (XML.test(data.toString('latin1', 0, 100)) ? stripSvg(data, stripPhoto) : stripPhoto(data));
    if (!stripped || stripped.equals(data)) continue;
    kept += text.slice(end, index) + scheme! + stripped.toString('base64');
    end = index + found.length;
  }
  return Buffer.from(kept + text.slice(end), 'latin1');
}
