import { errors, MEGABYTE } from '../../utils/index.ts';
import { damaged, LIMITS } from './limits.ts';

const NEWLINE = 10;
const utf8 = new TextDecoder('utf-8', { fatal: true });

export interface Line {
  text: string;
  value: unknown;
  /** The file and line, for messages. */
  place: string;
}

/** Hands over each line of a JSON Lines file. `readline` would hold a line of any length, and mend broken UTF-8. */
export async function readLines(
  name: string,
  content: AsyncIterable<Buffer>,
  take: (line: Line) => void,
  longest: number = LIMITS.lineBytes,
): Promise<void> {
  let pieces: Buffer[] = [];
  let length = 0;
  let number = 1;

  function extend(piece: Buffer): void {
    pieces.push(piece);
    if ((length += piece.length) > longest)
      throw new errors.PayloadTooLargeError(
        `Line ${number} of ${name} is past the limit of ${longest / MEGABYTE} MB. Shorten that entry and export again.`,
      );
  }

  function finish(): void {
    const place = `line ${number++} of ${name}`;
    const bytes = pieces.length === 1 ? pieces[0]! : Buffer.concat(pieces);
    [pieces, length] = [[], 0];
    let line: Line;
    try {
      const text = utf8.decode(bytes);
      if (text.trim() === '') return;
      line = { text, value: JSON.parse(text), place };
    } catch {
      throw damaged(`${place} is not JSON in UTF-8`);
    }
    take(line);
  }

  for await (const chunk of content) {
    let start = 0;
    for (let end; (end = chunk.indexOf(NEWLINE, start)) >= 0; start = end + 1) {
      extend(chunk.subarray(start, end));
      finish();
    }
    extend(chunk.subarray(start));
  }
  finish();
}
