import { writeFile } from 'node:fs/promises';
import { extname, join } from 'node:path';
import { errors, z, type Core, type UploadedFile } from 'mortise-cms/internal';
import { CREATE } from '../access.ts';
import { configOf } from '../config.ts';
import { findFolder } from '../folders/tree.ts';
import { description, fileName } from '../processing/input.ts';
import { withTempDir } from '../processing/prepare.ts';
import { serviceOf } from '../services.ts';
import { ADDS, registerMediaTool, type ToolCall } from './define.ts';
import { id, oneItem, toAsset } from './shapes.ts';

/** This time is for making and storing the formats after the download. */
const PROCESSING_MS = 120_000;

const input = z.strictObject({
  url: z.string().max(8000).optional().describe('A public http(s) URL'),
  base64: z.string().optional().describe('The bytes, or a data: URL'),
  name: fileName.optional().describe('With its extension. Needed with base64.'),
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
  if (!url === !base64) throw new errors.ValidationError('Give either url or base64.');
  if (url) {
    const { download } = await import('../download.ts');
    const file = await download(url.trim(), filepath, configOf(call.strapi), call.signal);
    return name && extname(name) ? { ...file, originalFilename: name } : file;
  }
  if (!name) throw new errors.ValidationError('name is needed with base64, such as "logo.png".');
  return saveBase64(base64!, name, filepath);
}

export function registerUploadTool(strapi: Core.Strapi): void {
  registerMediaTool(strapi, {
    ...ADDS,
    name: 'media_upload',
    title: 'Media: upload',
    description: 'Adds a media file from a URL or, if it is small, from base64. Put the id it gives in a media field.',
    permissions: [CREATE],
    action: 'create',
    annotations: { ...ADDS.annotations, openWorldHint: true },
    timeoutMs: configOf(strapi).download.timeoutMs + PROCESSING_MS,
    input,
    output: oneItem,
    async run(args, call) {
      const folder = args.folder && (await findFolder(strapi, args.folder, call.options));
      const [file] = await withTempDir(async (dir) => {
        const files = await receive(args, join(dir, 'received'), call);
        return serviceOf(strapi, 'upload').upload({ data: { fileInfo: args }, files }, call.options);
      });
      return { data: toAsset({ ...file!, folder }) };
    },
  });
}
