import { errors, z, type Core, type McpContentBlock } from 'mortise-cms/internal';
import { settingsOf } from '../../../shared/settings.ts';
import { READ } from '../access.ts';
import type { OpenedFile } from '../files/contents-service.ts';
import { isPrivateId } from '../private/private-files.ts';
import { isDecodable } from '../processing/images.ts';
import { readTextPage } from '../processing/text.ts';
import { serviceOf } from '../services.ts';
import { registerMediaTool } from './define.ts';
import { id } from './shapes.ts';

/** Models scale a larger image down themselves, so more pixels would only cost tokens. */
const LONGEST_SIDE = 1024;

async function imageBlock(strapi: Core.Strapi, file: OpenedFile): Promise<McpContentBlock> {
  const bytes = await serviceOf(strapi, 'renderer').render(file, async (open) => {
    const image = open().resize(LONGEST_SIDE, LONGEST_SIDE, { fit: 'inside', withoutEnlargement: true });
    // Grey lets both white and black shapes show where the image is transparent.
    return image.flatten({ background: '#c8c8c8' }).jpeg({ quality: 80 }).toBuffer();
  });
  return { type: 'image', mimeType: 'image/jpeg', data: bytes.toString('base64') };
}

export function registerViewTool(strapi: Core.Strapi): void {
  registerMediaTool(strapi, {
    name: 'media_view_asset',
    title: 'Media: view asset',
    description: 'Shows what is in a media file or a private file: an image as an image, and text as text, in pages.',
    kind: 'read',
    permissions: [READ],
    input: z.strictObject({
      id: z.union([id, z.string().max(100)]),
      offset: z.int().min(0).default(0).describe('The `nextOffset` of the page before'),
    }),
    output: z.object({ name: z.string(), text: z.string().optional(), nextOffset: z.number().optional() }),
    async run(args, { options, show }) {
      const contents = serviceOf(strapi, 'contents');
      const file = await contents.open(args.id, options);
      const described = { id: args.id, name: file.name, mime: file.mime };
      if (isDecodable(file.mime)) {
        show(await imageBlock(strapi, file));
        return described;
      }
      const page = await readTextPage(file, args.offset, settingsOf(strapi).maxResultBytes - 2000);
      if (isPrivateId(args.id) && args.offset === 0)
        return { ...described, ...page, download: await contents.downloadUrl(args.id, options) };
      if (page) return { ...described, ...page };
      throw new errors.ValidationError(
        `"${file.name}" is ${file.mime}, which is neither text nor an image that can be shown. media_get_asset gives its URL.`,
      );
    },
  });
}
