// A text is cut into pieces, so that a phrase is found in what a reader sees and replaced in what is stored.

export interface Piece {
  /** This is what is stored. */
  raw: string;
  /** This is what a reader sees. A mark has none. */
  text: string;
  /** A match that touches this piece is left alone, for this reason. */
  kept?: 'code' | 'url' | 'syntax';
  /** The piece is one side of a mark or a link, and this is the other. */
  partner?: Piece;
  opens?: boolean;
  /** The piece is part of a link's label. */
  isLinked?: boolean;
}

export const plain = (text: string): Piece => ({ raw: text, text });
const kept = (text: string, why: Piece['kept']): Piece => ({ raw: text, text, kept: why });

// Each alternative starts at a boundary and stops where another could start, which keeps the search linear.
const FENCE = /^[ >\t]{0,12}(?<fence>`{3,9}|~{3,9})[^]*?(?:^[ >\t]{0,12}\k<fence>|(?![^]))/;
const CODE =
  /``[^\n]{1,2000}?``|`[^`\n]+`|<(?<element>code|pre|script|style)\b[^]*?(?:<\/\k<element>>|(?![^]))|\{\{[^{}\n]*\}\}/;
const INDENTED = /(?<=^\n|(?<![^]))(?:(?: {4}|\t)(?![ \t]*(?:[-*+]|\d+[.)]) )[^\n]*\n?)+/;
const ADDRESS =
  /(?<![\w.@+-])(?:[a-z][a-z+]{1,15}:\/\/|mailto:|www\.)[^\s<>"*`]+|(?<![^\s("'])\.{0,2}\/[\w.~%-][^\s<>"*`]*|(?<![\w.@+-])[\w.+-]{1,200}(?:@[\w.-]+|\.[a-z][a-z\d]{1,9}(?!\w)(?:\/[^\s<>"*`]*)?)/;
const TAG = /<\/?[a-zA-Z!][^<>]*>/;
const DEFINITION = /^ {0,3}\[[^[\]\n]+\]:[^\n]*/;
const LINE_START = /^[ \t>]{0,40}(?:#{1,6} |[-*+] (?:\[[ x]\] )?|\d{1,9}[.)] |>|[-=*_|: ]{3,}$)|\||\[\^[^\]\s]{1,99}\]/;
const CHARACTER = /\\[!-/:-@[-`{-~]|&(?:#\d{1,6}|[a-z]{2,6});/;
const LINK_END = /\](?:\((?:[^()\n]|\([^()\n]*\)){0,2000}\)|\[[^[\]\n]*\])?/;
const MARK = /\*{1,3}|_{1,3}|~~|!?\[/;

const anyOf = (parts: Record<string, RegExp>): RegExp =>
  new RegExp(
    Object.entries(parts)
      .map(([name, { source }]) => `(?<${name}>${source})`)
      .join('|'),
    'gm',
  );

const IN_TEXT = anyOf({ block: FENCE, code: CODE, tag: TAG, address: ADDRESS });
const IN_MARKDOWN = anyOf({
  block: FENCE,
  indented: INDENTED,
  code: CODE,
  definition: DEFINITION,
  syntax: LINE_START,
  character: CHARACTER,
  tag: TAG,
  linkEnd: LINK_END,
  mark: MARK,
  address: ADDRESS,
});

const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'", nbsp: '\u00a0' };
const INLINE_TAG = /^<(\/?)(a|b|del|em|i|mark|s|span|strong|sub|sup|u)[\s>]/i;
const WORD = /[\p{L}\p{N}]/u;

function characterOf(raw: string): Piece {
  const name = raw.slice(1, -1);
  const text =
    raw[0] === '\\' ? raw[1] : name[0] === '#' ? String.fromCodePoint(Number(name.slice(1))) : ENTITIES[name];
  return typeof text === 'string' ? { raw, text } : kept(raw, 'syntax');
}

function split(text: string, pattern: RegExp, special: (found: RegExpExecArray, pieces: Piece[]) => void): Piece[] {
  const pieces: Piece[] = [];
  let end = 0;
  for (const found of text.matchAll(pattern)) {
    const { block, indented, code, address, definition } = found.groups!;
    if (found.index > end) pieces.push(plain(text.slice(end, found.index)));
    if (block ?? indented ?? code) pieces.push(kept(found[0], 'code'));
    else if (address ?? definition) pieces.push(kept(found[0], 'url'));
    else special(found, pieces);
    end = found.index + found[0].length;
  }
  if (end < text.length) pieces.push(plain(text.slice(end)));
  return pieces;
}

export const piecesOfText = (text: string): Piece[] =>
  split(text, IN_TEXT, ([tag], pieces) => pieces.push(kept(tag, 'syntax')));

/** A sign counts as a mark only once it has a partner. Until then it is text. */
export function piecesOfMarkdown(text: string): Piece[] {
  const labels = new Set(Array.from(text.matchAll(/^ {0,3}\[([^[\]\n]+)\]:/gm), ([, name]) => name!.toLowerCase()));
  const open = new Map<string, { piece: Piece; place: number; end: number }>();

  return split(text, IN_MARKDOWN, ({ 0: raw, index, groups }, pieces) => {
    const { syntax, character, tag, linkEnd } = groups!;
    const inline = tag ? INLINE_TAG.exec(tag) : undefined;
    if (syntax ?? (tag && !inline)) return void pieces.push(kept(raw, 'syntax'));
    if (character) return void pieces.push(characterOf(raw));

    const [previous, next] = [text[index - 1] ?? ' ', text[index + raw.length] ?? ' '];
    const name = inline?.[2]!.toLowerCase() ?? (linkEnd || raw.endsWith('[') ? '[' : raw);
    const isFree = (neighbour: string): boolean => raw[0] !== '_' || !WORD.test(neighbour);
    const isSign = !inline && name !== '[';
    const mayClose = isSign ? /\S/.test(previous) && isFree(next) : Boolean(linkEnd ?? inline?.[1]);
    const mayOpen = isSign ? /\S/.test(next) && isFree(previous) : !mayClose;
    // A sign that may belong to a mark of another length is not text that a match could take away.
    const piece = isSign && !mayOpen && !mayClose ? plain(raw) : kept(raw, 'syntax');
    const opener = mayClose ? open.get(name) : undefined;
    pieces.push(piece);
    if (!opener && mayOpen) open.set(name, { piece, place: pieces.length, end: index + raw.length });
    if (!opener) return;

    open.delete(name);
    const inside = name === '[' || name === 'a' ? pieces.slice(opener.place, -1) : [];
    if (raw === ']' || raw === '][]') {
      // The label of such a link is also the name of its definition.
      if (labels.has(text.slice(opener.end, index).toLowerCase())) for (const one of inside) one.kept = 'url';
      else for (const bracket of [opener.piece, piece]) bracket.kept = undefined;
      return;
    }
    // An image stays without its alternative text, and that text does not run on into the text around it.
    if (opener.piece.raw === '![') return void (piece.kept = 'url');
    for (const one of inside) one.isLinked = true;
    Object.assign(opener.piece, { text: '', kept: undefined, partner: piece, opens: true });
    Object.assign(piece, { text: '', kept: undefined, partner: opener.piece });
  });
}

/** Makes text stay text in Markdown. */
export const escapeMarkdown = (text: string, startsLine: boolean): string => {
  const escaped = text.replace(/[\\`*[\]<|~]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|&(?=#?\w+;)/gu, '\\$&');
  return startsLine ? escaped.replace(/^(\d*)([#>+-]|(?<=\d)[.)])(?=[#\s]|$)/, '$1\\$2') : escaped;
};

/** Joins edited pieces. A mark that has lost its text goes, and none is left with a space just inside it. */
export function joinMarkdown(pieces: readonly Piece[], edited: ReadonlySet<Piece>): string {
  const out: Piece[] = [];
  let isAfterEdit = false;
  for (const piece of pieces) {
    const last = out.at(-1);
    const isEdited = edited.has(piece);
    if (isAfterEdit && piece.partner && piece.partner === last) out.pop();
    else if (isAfterEdit && piece.partner && !piece.opens && last && !last.partner) {
      const body = last.raw.trimEnd();
      out.splice(-1, 1, ...(body ? [plain(body)] : []), piece);
      if (body !== last.raw) out.push(plain(last.raw.slice(body.length)));
    } else if ((isEdited || isAfterEdit) && last?.opens && !piece.partner && /^\s/.test(piece.raw)) {
      const body = piece.raw.trimStart();
      out.splice(
        out.findLastIndex((one) => !one.opens) + 1,
        0,
        plain(piece.raw.slice(0, piece.raw.length - body.length)),
      );
      if (body) out.push(plain(body));
    } else if (piece.raw !== '') out.push(piece);
    // A mark that opens after an edit has no part in it, so it stays even if it is empty.
    isAfterEdit = isEdited || (isAfterEdit && piece.partner !== undefined && !piece.opens);
  }
  return out.map(({ raw }) => raw).join('');
}
