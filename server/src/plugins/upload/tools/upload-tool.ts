import { writeFile } from 'node:fs/promises';
import { extname, join } from 'node:path';
import { errors, z, type Core, type UploadedFile } from 'mortise-cms/internal';
import { CREATE } from '../access.ts';
import { configOf } from '../config.ts';
import { storeReceived } from '../files/receive.ts';
import { findFolder } from '../folders/tree.ts';
import { description, fileName } from '../processing/input.ts';
import { withTempDir } from '../processing/prepare.ts';
import { createSignedUrl } from '../signed/signed-urls.ts';
import { ADDS, registerMediaTool, type ToolCall } from './define.ts';
import { id } from './shapes.ts';

/** This time is for making and storing the formats after the download. */
const PROCESSING_MS = 120_000;

const input = z.strictObject({
  url: z.string().max(8000).optional().describe('A public http(s) URL'),
  base64: z.string().optional().describe('The bytes, or a data: URL'),
  signedUrl: z.boolean().optional().describe('Gives a URL to PUT a large file to'),
  private: z.boolean().optional().describe('A working file, such as a CSV: never public, and not in the library'),
  name: fileName.optional().describe('With its extension. Needed without url.'),
  alternativeText: description.optional(),
  caption: description.optional(),
  folder: id.optional(),
});

async function saveBase64(text: string, name: string, filepath: string): Promise<UploadedFile> {
  const [prefix = '', mimetype = null] = /^\s*data:([^;,]*)[^,]{0,200};base64,/i.exec(text.slice(0, 500)) ?? [];
  const encoded = text.slice(prefix.length).replace(/\s/g, '');
  // Node passes over what it cannot decode, which would store a damaged file.
  if (!/^[\w+/-]*={0,2}$/.test(encoded) || encoded.replace(/=/g, '').length % 4 === 1)
    throw new errors.ValidationError('base64 is not valid base64. Encode the bytes of the whole file.');
  const bytes = Buffer.from(encoded, 'base64');
  await writeFile(filepath, bytes);
  return { filepath, originalFilename: name, mimetype, size: bytes.length };
}

async function receive(
  { url, base64, name }: z.output<typeof input>,
  filepath: string,
  call: ToolCall,
): Promise<UploadedFile> {
  if (url) {
    const { download } = await import('../download.ts');
    const file = await download(url.trim(), filepath, configOf(call.strapi), call.context.signal);
    return name && extname(name) ? { ...file, originalFilename: name } : file;
  }
  return saveBase64(base64!, name!, filepath);
}

function checkArguments(args: z.output<typeof input>, { context }: ToolCall): void {
  if ([args.url, args.base64, args.signedUrl].filter(Boolean).length !== 1)
    throw new errors.ValidationError('Give either url or base64, or for a large file signedUrl: true.');
  if (!args.url && !args.name)
    throw new errors.ValidationError('name is needed with base64 or signedUrl, such as "logo.png".');
  if (args.private && (args.folder ?? args.alternativeText ?? args.caption) !== undefined)
    throw new errors.ValidationError('A private file has no folder, alternativeText or caption. Leave them out.');
  if ((args.private || args.signedUrl) && !context.user.id)
    throw new errors.ForbiddenError('private and signedUrl need a caller who is signed in.');
}

export function registerUploadTool(strapi: Core.Strapi): void {
  registerMediaTool(strapi, {
    ...ADDS,
    name: 'media_upload',
    title: 'Media: upload',
    description:
      'Adds a media file from a URL, from base64 if it is small, or through a signed URL. Put the id it gives in a media field.',
    permissions: [CREATE],
    action: 'create',
    annotations: { ...ADDS.annotations, openWorldHint: true },
    timeoutMs: configOf(strapi).download.timeoutMs + PROCESSING_MS,
    input,
    output: z.object({ data: z.looseObject({}).optional(), uploadUrl: z.string().optional() }),
    async run(args, call) {
      checkArguments(args, call);
      const { name, alternativeText, caption, folder, private: isPrivate = false } = args;
      const info = { name: name!, alternativeText, caption, folder };
      if (folder) await findFolder(strapi, folder, call.options);
      if (args.signedUrl) {
        const { user, token, changeSet } = call.context;
        const grant = { info, isPrivate, userId: user.id, tokenId: token?.id, changeSet };
        const { url, expiresAt } = await createSignedUrl(strapi, 'upload', grant);
        return {
          uploadUrl: url,
          expiresAt,
          next: `Run: curl -T FILE '${url}'. It works once, and replies with the id.`,
        };
      }
      return withTempDir(async (dir) => {
        const file = await receive(args, join(dir, 'received'), call);
        return { data: await storeReceived(strapi, { file, info, isPrivate }, call.options) };
      });
    },
  });
}
