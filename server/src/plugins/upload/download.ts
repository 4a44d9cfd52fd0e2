import { unescape } from 'node:querystring';
import { errors, type UploadedFile } from 'mortise-cms/internal';
import { openUrl } from '../../shared/outbound/open-url.ts';
import type { UploadConfig } from './config.ts';
import { saveWithinLimit } from './processing/prepare.ts';

/** These name the program that answers, not what it gives. */
const SERVER_PAGE = /\.(php|aspx?|ashx|jsp|cgi)$/i;

async function save(
  address: string,
  filepath: string,
  config: UploadConfig,
  signal: AbortSignal,
): Promise<UploadedFile> {
  const { url, response } = await openUrl(address, { allowedHosts: config.download.allowedHosts, signal });
  const last = unescape(url.pathname.split('/').at(-1) ?? '');
  const originalFilename = last.replace(SERVER_PAGE, '').slice(-200) || 'download';
  const limit = Math.min(config.sizeLimit, config.download.sizeLimit);
  const { 'content-length': length, 'content-encoding': encoding = 'identity' } = response.headers;
  try {
    if (encoding !== 'identity') throw new errors.ValidationError(`${url.host} sends the file only compressed.`);
    const size = await saveWithinLimit(response, filepath, { name: originalFilename, limit, declared: Number(length) });
    return { filepath, originalFilename, mimetype: response.headers['content-type'] ?? null, size };
  } finally {
    response.destroy();
  }
}

/** Saves what a public URL gives to `filepath`, within the limits of size and time. */
export async function download(
  address: string,
  filepath: string,
  config: UploadConfig,
  cancelled: AbortSignal,
): Promise<UploadedFile> {
  const { timeoutMs } = config.download;
  const timeout = AbortSignal.timeout(timeoutMs);
  try {
    return await save(address, filepath, config, AbortSignal.any([timeout, cancelled]));
  } catch (error) {
    const { code = 'no answer', syscall } = error as NodeJS.ErrnoException;
    if (error instanceof errors.ApplicationError || code === 'ENOSPC' || syscall === 'open') throw error;
    const reason = timeout.aborted ? `it took more than ${timeoutMs} ms` : code;
    throw new errors.ValidationError(`The URL could not be downloaded: ${reason}. Nothing was stored.`);
  }
}
