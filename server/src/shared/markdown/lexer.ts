import { Lexer, Tokenizer, type MarkedToken, type Token, type Tokens, type TokensList } from 'marked';
import { MarkdownError } from './errors.ts';

const LIMITS = { characters: 2_000_000, depth: 32, markupInParagraph: 5_000, paragraphs: 50_000, tokens: 400_000 };

const STARTS_INLINE = /^ {0,3}<(?:!--inline |(?:br ?\/?|strong|b|em|i|s|del|u|code)>)/i;
const FOOTNOTE_DEFINITION = /^ {0,3}\[\^/;
const FORMULA = /^\$\$(?:[^$\n]|\n(?!\n))+\$\$ *(?=\n|$)/;
const MARKUP = /[\\*_~`<[]/g;

/** The lexer may leave the last line break in a code block for its HTML renderer. It is no part of the code. */
const withoutLastBreak = (token: Tokens.Code | undefined): Tokens.Code | undefined =>
  token && { ...token, text: token.text.replace(/\n$/, '') };

class BlocksTokenizer extends Tokenizer {
  /** A bare address stays text, as it is in the editor. */
  override url(): undefined {
    return undefined;
  }

  /** A footnote looks like a link definition, and would make a link of each reference to it. */
  override def(source: string): Tokens.Def | undefined {
    return FOOTNOTE_DEFINITION.test(source) ? undefined : super.def(source);
  }

  override html(source: string): Tokens.HTML | undefined {
    return STARTS_INLINE.test(source) ? undefined : super.html(source);
  }

  /** A formula's signs would be read as emphasis and escapes, so it is passed on whole, as HTML is. */
  override fences(source: string): Tokens.Code | undefined {
    const raw = FORMULA.exec(source)?.[0];
    return raw ? ({ type: 'formula', raw } as unknown as Tokens.Code) : withoutLastBreak(super.fences(source));
  }

  override code(source: string): Tokens.Code | undefined {
    return withoutLastBreak(super.code(source));
  }
}

class BoundedLexer extends Lexer {
  #depth: number = 0;
  #paragraphs: number = 0;
  #tokens: number = 0;

  override inline(source: string, tokens?: Token[]): Token[] {
    if (++this.#paragraphs > LIMITS.paragraphs)
      throw new MarkdownError(
        `The Markdown has more than ${LIMITS.paragraphs} paragraphs, list items and cells. Split it among several documents.`,
      );
    return super.inline(source, tokens);
  }

  override blockTokens(source: string, tokens?: Token[], clipped?: boolean): TokensList {
    return this.#descend(() => super.blockTokens(source, tokens, clipped)) as TokensList;
  }

  override inlineTokens(source: string, tokens?: Token[]): Token[] {
    // The time to match up emphasis grows with the square of this count.
    if ((source.match(MARKUP)?.length ?? 0) > LIMITS.markupInParagraph)
      throw new MarkdownError(
        `A paragraph has more than ${LIMITS.markupInParagraph} Markdown signs. Split it, or put it in a code block.`,
      );
    return this.#descend(() => super.inlineTokens(source, tokens));
  }

  #descend(read: () => Token[]): Token[] {
    if (++this.#depth > LIMITS.depth)
      throw new MarkdownError(`The Markdown is nested more than ${LIMITS.depth} levels deep. Flatten it.`);
    const tokens = read();
    // Tokens take far more memory than their text, so they are counted while they are made.
    if ((this.#tokens += tokens.length) > LIMITS.tokens)
      throw new MarkdownError(`The Markdown has more than ${LIMITS.tokens} parts. Split it among several documents.`);
    this.#depth--;
    return tokens;
  }
}

export const lex = (markdown: string): MarkedToken[] =>
  new BoundedLexer({ gfm: true, tokenizer: new BlocksTokenizer() }).lex(markdown) as MarkedToken[];

export function lexUntrusted(markdown: string): MarkedToken[] {
  if (markdown.length > LIMITS.characters)
    throw new MarkdownError(`The Markdown is longer than ${LIMITS.characters} characters. Shorten it.`);
  return lex(markdown);
}
