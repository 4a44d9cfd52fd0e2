import type { ContentTypeSchema } from 'mortise-cms/internal';

export const isLocalized = (schema: ContentTypeSchema | undefined): boolean =>
  schema?.pluginOptions?.i18n?.localized === true;

export const contentTypesService = { isLocalizedContentType: isLocalized };
