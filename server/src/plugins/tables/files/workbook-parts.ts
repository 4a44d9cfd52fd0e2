import { promisify } from 'node:util';
import { errors } from 'mortise-cms/internal';
import sax from 'sax';
import yauzl from 'yauzl';
import { invalid, LIMITS, megabytes } from '../limits.ts';

const DEEPEST = 100;

/** Names come without their prefix, since programs differ in which namespaces get one. */
export interface XmlHandlers {
  open?(name: string, attributes: Record<string, string>): void;
  text?(text: string): void;
  close?(name: string): void;
}

const local = (name: string): string => name.slice(name.indexOf(':') + 1);

const damaged = (error: unknown): unknown =>
  error instanceof errors.ApplicationError
    ? error
    : invalid(`The workbook is damaged (${(error as Error).message.split('\n')[0]!.slice(0, 100)}). Save it again.`);

function createParser(handlers: XmlHandlers): sax.SAXParser {
  const parser = sax.parser(true);
  let depth = 0;
  parser.onerror = (error) => {
    throw error;
  };
  parser.ondoctype = () => parser.onerror(new Error('it has a DOCTYPE'));
  parser.onopentag = ({ name, attributes }) => {
    if (++depth > DEEPEST) throw new Error('it is nested too deeply');
    handlers.open?.(local(name), attributes as Record<string, string>);
  };
  parser.ontext = parser.oncdata = (text) => handlers.text?.(text);
  parser.onclosetag = (name) => {
    depth--;
    handlers.close?.(local(name));
  };
  return parser;
}

/** An XLSX file is a ZIP archive of XML parts. */
export class WorkbookParts {
  readonly #zip: yauzl.ZipFile;
  readonly #entries = new Map<string, yauzl.Entry>();

  private constructor(zip: yauzl.ZipFile) {
    this.#zip = zip;
  }

  static async open(path: string): Promise<WorkbookParts> {
    let parts: WorkbookParts | undefined;
    try {
      const zip = await promisify<string, yauzl.Options, yauzl.ZipFile>(yauzl.open)(path, {
        autoClose: false,
        lazyEntries: true,
      });
      const entries = (parts = new WorkbookParts(zip)).#entries;
      if (zip.entryCount > LIMITS.partsInWorkbook)
        throw invalid(`The workbook has more than ${LIMITS.partsInWorkbook} parts. Save the one sheet as CSV.`);
      await new Promise((resolve, reject) => {
        zip.on('end', resolve).on('error', reject);
        zip.on('entry', (entry: yauzl.Entry) => {
          entries.set(entry.fileName.toLowerCase(), entry);
          zip.readEntry();
        });
        zip.readEntry();
      });
      return parts;
    } catch (error) {
      parts?.close();
      throw damaged(error);
    }
  }

  has(name: string): boolean {
    return this.#entries.has(name.toLowerCase());
  }

  /** Pauses after each piece of the part. The library refuses a part that unpacks to more than its stated size. */
  async *parse(name: string, handlers: XmlHandlers, mostBytes: number = LIMITS.unpackedBytes): AsyncGenerator<void> {
    const entry = this.#entries.get(name.toLowerCase());
    if (!entry) throw damaged(new Error(`it lacks ${name}`));
    if (
      entry.uncompressedSize >
      Math.min(mostBytes, Math.max(LIMITS.rowBytes, entry.compressedSize * LIMITS.packingRatio))
    )
      throw invalid(
        `A part of the workbook unpacks to more than ${megabytes(mostBytes)}, or to more than ${LIMITS.packingRatio} ` +
          'times its size. Save the sheet as CSV.',
      );
    const [parser, decoder] = [createParser(handlers), new TextDecoder('utf-8', { fatal: true })];
    try {
      const stream = await promisify<yauzl.Entry, NodeJS.ReadableStream>(this.#zip.openReadStream.bind(this.#zip))(
        entry,
      );
      for await (const chunk of stream) {
        parser.write(decoder.decode(chunk as Buffer, { stream: true }));
        yield;
      }
      parser.close();
    } catch (error) {
      throw damaged(error);
    }
  }

  /** Reads one of the small parts that describe the workbook, whose content is kept in memory. */
  async read(name: string, handlers: XmlHandlers): Promise<void> {
    for await (const _ of this.parse(name, handlers, 5 * LIMITS.rowBytes));
  }

  close(): void {
    this.#zip.close();
  }
}
