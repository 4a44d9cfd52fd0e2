import { createHash } from 'node:crypto';
import type { Readable } from 'node:stream';
import { crc32 } from 'node:zlib';
import { element, S3Error, type S3Client } from './s3-client.ts';
import type { S3Options } from './s3-options.ts';

type Part = Buffer<ArrayBuffer>;
type Headers = Record<string, string>;
type ProviderConfig = S3Options['providerConfig'];

export interface Upload {
  client: S3Client;
  config: ProviderConfig;
  key: string;
  headers: Headers;
}

/** All parts but the last have one size, which some stores insist on. */
async function* partsOf(source: AsyncIterable<Buffer>, size: number): AsyncGenerator<Part, void> {
  let chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of source) {
    chunks.push(chunk);
    for (length += chunk.length; length > size; length -= size) {
      const joined = Buffer.concat(chunks);
      chunks = [joined.subarray(size)];
      yield joined.subarray(0, size);
    }
  }
  yield Buffer.concat(chunks);
}

function checksumOf(algorithm: string, part: Part): string {
  if (algorithm !== 'CRC32') return createHash(algorithm).update(part).digest('base64');
  return Buffer.from(crc32(part).toString(16).padStart(8, '0'), 'hex').toString('base64');
}

const checksumHeader = ({ checksumAlgorithm: algorithm }: ProviderConfig, part: Part): Headers =>
  algorithm ? { [`x-amz-checksum-${algorithm.toLowerCase()}`]: checksumOf(algorithm, part) } : {};

const conditionOf = ({ preventOverwrite }: ProviderConfig): Headers =>
  preventOverwrite ? { 'if-none-match': '*' } : {};

async function putInParts(
  { client, config, key, headers }: Upload,
  first: Part,
  rest: AsyncIterable<Part>,
): Promise<void> {
  const algorithm = config.checksumAlgorithm;
  const startHeaders = { ...headers, ...(algorithm && { 'x-amz-checksum-algorithm': algorithm }) };
  const started = await client.send('POST', key, { query: { uploads: '' }, headers: startHeaders });
  const query = { uploadId: element(started.body, 'UploadId') ?? '' };
  const listed: string[] = [];
  let copiedBytes = 0;
  const send = async (body: Part): Promise<void> => {
    const partNumber = String(listed.length + 1);
    const checksum = checksumHeader(config, body);
    const { etag } = await client.send('PUT', key, { query: { ...query, partNumber }, headers: checksum, body });
    const sums = Object.values(checksum).map((sum) => `<Checksum${algorithm}>${sum}</Checksum${algorithm}>`);
    listed.push(`<Part><PartNumber>${partNumber}</PartNumber><ETag>${etag}</ETag>${sums.join('')}</Part>`);
    copiedBytes += body.length;
  };
  try {
    await send(first);
    for await (const part of rest) await send(part);
    const body = `<CompleteMultipartUpload>${listed.join('')}</CompleteMultipartUpload>`;
    await client.send('POST', key, { query, headers: conditionOf(config), body, copiedBytes });
  } catch (error) {
    if (!config.multipart.leavePartsOnError) await client.send('DELETE', key, { query }).catch(() => {});
    throw error;
  }
}

async function storedDigest({ client, key }: Upload): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of await client.download(key)) hash.update(chunk as Buffer);
  return hash.digest('hex');
}

export async function putObject(upload: Upload, stream: Readable): Promise<void> {
  const { client, config, key } = upload;
  const sent = createHash('sha256');
  async function* hashed(): AsyncGenerator<Buffer> {
    for await (const chunk of stream as AsyncIterable<Buffer>) {
      sent.update(chunk);
      yield chunk;
    }
  }
  const parts = partsOf(hashed(), config.multipart.partSize);
  const body = (await parts.next()).value!;
  try {
    if (body.length >= config.multipart.partSize) return await putInParts(upload, body, parts);
    const headers = { ...upload.headers, ...checksumHeader(config, body), ...conditionOf(config) };
    await client.send('PUT', key, { headers, body });
  } catch (error) {
    // A store refuses a retry in these ways when the first attempt worked and only its answer was lost.
    const mayBeStored = error instanceof S3Error && (error.statusCode === 412 || error.code === 'NoSuchUpload');
    if (!mayBeStored || (await storedDigest(upload).catch(() => '')) !== sent.digest('hex')) throw error;
  }
}
