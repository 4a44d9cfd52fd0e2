import { Lexer, Tokenizer, type MarkedToken, type Token, type Tokens, type TokensList } from 'marked';
import { errors } from 'mortise-cms';
import { TimeLimit } from './time-limit.ts';

const LIMITS = { characters: 2_000_000, depth: 32, markupInParagraph: 5_000 };

const STARTS_INLINE = /^ {0,3}<(?:!--inline |(?:br ?\/?|strong|b|em|i|s|del|u|code)>)/i;
const MARKUP = /[\\*_~`<[]/g;

class BlocksTokenizer extends Tokenizer {
  /** A bare address stays text, as it is in the editor. */
  override url(): undefined {
    return undefined;
  }

  override html(source: string): Tokens.HTML | undefined {
    return STARTS_INLINE.test(source) ? undefined : super.html(source);
  }
}

class BoundedLexer extends Lexer {
  #depth: number = 0;

  override blockTokens(source: string, tokens?: Token[], clipped?: boolean): TokensList {
    return this.#descend(() => super.blockTokens(source, tokens, clipped)) as TokensList;
  }

  override inlineTokens(source: string, tokens?: Token[]): Token[] {
    // The time to match up emphasis grows with the square of this count.
    if ((source.match(MARKUP)?.length ?? 0) > LIMITS.markupInParagraph)
      throw new errors.ValidationError(
        `A paragraph has more than ${LIMITS.markupInParagraph} Markdown signs. Split it, or put it in a code block.`,
      );
    return this.#descend(() => super.inlineTokens(source, tokens));
  }

  #descend(read: () => Token[]): Token[] {
    if (++this.#depth > LIMITS.depth)
      throw new errors.ValidationError(`The Markdown is nested more than ${LIMITS.depth} levels deep. Flatten it.`);
    const tokens = read();
    this.#depth--;
    return tokens;
  }
}

export const lex = (markdown: string): MarkedToken[] =>
  new BoundedLexer({ gfm: true, tokenizer: new BlocksTokenizer() }).lex(markdown) as MarkedToken[];

export function lexUntrusted(markdown: string): MarkedToken[] {
  if (markdown.length > LIMITS.characters)
    throw new errors.ValidationError(`The Markdown is longer than ${LIMITS.characters} characters. Shorten it.`);
  const tokens = new TimeLimit().run(() => lex(markdown));
  if (tokens) return tokens;
  throw new errors.ValidationError('The Markdown takes too long to read. Look for long runs of unclosed [ ` * or _.');
}
