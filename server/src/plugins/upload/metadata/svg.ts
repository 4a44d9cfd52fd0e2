// Comments stay, since they often hold a licence. They and CDATA are matched only so that nothing inside them is.
const UNCHANGED = /<!--[^]*?(?:-->|$)|<!\[CDATA\[[^]*?(?:\]\]>|$)/;
const METADATA = /(?<metadata><metadata(?:\s[^<>]*)?\/>|<metadata[\s>][^]*?<\/metadata\s*>)|<metadata[\s>][^]*/;
/** Inkscape notes the paths of files on its user's computer. */
const LOCAL_PATH = /(?<path>\s(?:sodipodi:(?:absref|docbase|docname)|inkscape:export-filename)="[^"<]*")/;
const PHOTO = /(?<scheme>data:image\/(?:jpe?g|png|webp);base64,)(?<photo>[^"'()<>]+)/;
const PARTS = new RegExp([UNCHANGED, METADATA, LOCAL_PATH, PHOTO].map(({ source }) => source).join('|'), 'g');

/** Removes an SVG's metadata. `stripPhoto` does so for an embedded image, and gives undefined if that has none. */
export async function stripSvg(
  svg: Buffer,
  stripPhoto: (photo: Buffer) => Promise<Buffer | undefined>,
): Promise<Buffer> {
  // In Latin-1 each byte is a character, so the rest stays as it is in any encoding.
  const text = svg.toString('latin1');
  let [kept, end] = ['', 0];
  for (const { 0: found, index, groups } of text.matchAll(PARTS)) {
    const { metadata, path, scheme, photo } = groups!;
    const stripped = photo && (await stripPhoto(Buffer.from(photo.replace(/&#\w+;/g, ''), 'base64')));
    if (!metadata && !path && !stripped) continue;
    kept += text.slice(end, index) + (stripped ? scheme + stripped.toString('base64') : '');
    end = index + found.length;
  }
  return Buffer.from(kept + text.slice(end), 'latin1');
}
