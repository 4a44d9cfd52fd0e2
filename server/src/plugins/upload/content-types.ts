import { FILE_UID, FOLDER_UID } from 'mortise-cms/internal';

const pluginOptions = { 'content-manager': { visible: false } };

export const contentTypes = {
  file: {
    schema: {
      collectionName: 'files',
      info: { singularName: 'file', pluralName: 'files', displayName: 'File' },
      pluginOptions,
      // Retention finds files by their hash, and people sort them by name.
      indexes: [{ columns: ['hash'] }, { columns: ['name'] }],
      attributes: {
        name: { type: 'string', required: true },
        alternativeText: { type: 'text' },
        // This has the translations of alternativeText, by locale. Strapi's files have no such field.
        alternativeTexts: { type: 'json', private: true },
        caption: { type: 'text' },
        focalPoint: { type: 'json' },
        width: { type: 'integer' },
        height: { type: 'integer' },
        formats: { type: 'json' },
        hash: { type: 'string', required: true },
        ext: { type: 'string' },
        mime: { type: 'string', required: true },
        size: { type: 'decimal', required: true },
        url: { type: 'text', required: true },
        previewUrl: { type: 'text' },
        provider: { type: 'string', required: true },
        provider_metadata: { type: 'json' },
        folder: { type: 'relation', relation: 'manyToOne', target: FOLDER_UID, inversedBy: 'files', private: true },
        folderPath: { type: 'string', required: true, default: '/', private: true },
      },
    },
  },
  folder: {
    schema: {
      collectionName: 'upload_folders',
      info: { singularName: 'folder', pluralName: 'folders', displayName: 'Folder' },
      pluginOptions,
      attributes: {
        name: { type: 'string', required: true, minLength: 1 },
        pathId: { type: 'integer', required: true, unique: true },
        path: { type: 'string', required: true, unique: true },
        parent: { type: 'relation', relation: 'manyToOne', target: FOLDER_UID, inversedBy: 'children' },
        children: { type: 'relation', relation: 'oneToMany', target: FOLDER_UID, mappedBy: 'parent' },
        files: { type: 'relation', relation: 'oneToMany', target: FILE_UID, mappedBy: 'folder' },
      },
    },
  },
};
