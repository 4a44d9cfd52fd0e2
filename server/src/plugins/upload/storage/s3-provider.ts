import { randomUUID } from 'node:crypto';
import { Readable } from 'node:stream';
import { errors } from 'mortise-cms/internal';
import { keyOf, missingBytes, RETAINED_FOLDER, type Provider, type StoredObject } from './provider.ts';
import { encodeKey, S3Client, S3Error } from './s3-client.ts';
import { HEADERS, parseS3Options } from './s3-options.ts';
import { putObject } from './s3-upload.ts';

const RUNS_SCRIPT = /html|[/+]xml$|xsl|^multipart\//;

const isNotFound = (error: unknown): boolean =>
  error instanceof S3Error && error.statusCode === 404 && error.code !== 'NoSuchBucket';

/** Wrong or expired credentials have codes of their own. */
const isDenied = (error: unknown): boolean =>
  error instanceof S3Error && error.statusCode === 403 && ['AccessDenied', ''].includes(error.code);

/** Serves any S3-compatible store, with the options of Strapi's aws-s3 provider. */
export function s3Provider(providerOptions: Record<string, unknown>, actionOptions: Record<string, unknown>): Provider {
  const options = parseS3Options(providerOptions, actionOptions);
  const client = new S3Client(options);
  const root = options.rootPath?.replace(/^\/+|\/+$/g, '');
  const pathOf = (object: StoredObject): string =>
    [root, object.retained && RETAINED_FOLDER, keyOf(object)].filter(Boolean).join('/');
  const publicUrl = (object: StoredObject): string =>
    options.baseUrl
      ? `${options.baseUrl.replace(/\/$/, '')}/${encodeKey(pathOf(object))}`
      : client.urlOf(pathOf(object));

  function headersOf({ mime, retained }: StoredObject): Record<string, string> {
    const headers: Record<string, string> = { 'content-type': mime, ...options.headers };
    if (retained) delete headers[HEADERS.ACL];
    // A store sets no content security policy, and may share a domain with the site. An <img> still shows an SVG.
    if (RUNS_SCRIPT.test(mime)) headers[HEADERS.ContentDisposition] = 'attachment';
    return headers;
  }

  const put = (object: StoredObject, stream: Readable): Promise<void> =>
    putObject({ client, config: options.providerConfig, key: pathOf(object), headers: headersOf(object) }, stream);

  /**
   * Without the permission to list the bucket, a missing key gives 403, and so does a key that may not be read. Taking
   * the second for the first would delete a file with no copy kept, so an empty object beside it tells them apart.
   */
  async function canReadBeside({ retained }: StoredObject): Promise<boolean> {
    const probe = { name: 'probe', hash: `probe_${randomUUID()}`, mime: 'application/octet-stream', retained };
    try {
      await put(probe, Readable.from([]));
      await client.send('GET', pathOf(probe));
      return true;
    } catch {
      return false;
    } finally {
      await client.send('DELETE', pathOf(probe)).catch(() => {});
    }
  }

  const readStream = (object: StoredObject): Promise<Readable> =>
    client.download(pathOf(object)).catch(async (error: unknown) => {
      throw isNotFound(error) || (isDenied(error) && (await canReadBeside(object))) ? missingBytes(object) : error;
    });

  async function isMissing(object: StoredObject): Promise<boolean> {
    try {
      (await readStream(object)).destroy();
      return false;
    } catch (error) {
      return error instanceof errors.NotFoundError;
    }
  }

  return {
    async uploadStream(object) {
      await put(object, object.stream);
      object.url = publicUrl(object);
    },
    readStream,
    async copyObject(from, to) {
      const source = encodeKey(`/${options.params.Bucket}/${pathOf(from)}`);
      const headers = { ...headersOf(to), 'x-amz-copy-source': source, 'x-amz-metadata-directive': 'REPLACE' };
      const copiedBytes = (from.size ?? 0) * 1000;
      await client.send('PUT', pathOf(to), { headers, copiedBytes }).catch(async (error: unknown) => {
        // Stores differ in what they call a missing source, but agree on a read of it.
        throw error instanceof S3Error && (await isMissing(from)) ? missingBytes(from) : error;
      });
      to.url = publicUrl(to);
    },
    delete: (object) =>
      client.send('DELETE', pathOf(object)).catch(async (error: unknown) => {
        if (!isNotFound(error) && !(isDenied(error) && (await isMissing(object)))) throw error;
      }),
    isPrivate: () => options.isPrivate,
    getSignedUrl: async (object) => ({ url: await client.signedUrl(pathOf(object), options.params.signedUrlExpires) }),
  };
}
