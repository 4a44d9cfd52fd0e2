import { remember, type Content, type Core } from 'mortise-cms/internal';

export const READ = 'plugin::upload.read';
export const CREATE = 'plugin::upload.assets.create';
export const UPDATE = 'plugin::upload.assets.update';

/** Every service call takes these last. Without a guard the caller is the app's own code, and may do anything. */
export interface CallOptions {
  /** This user is recorded as the creator or last editor. A guard names its own user. */
  user?: { id: number | string };
  guard?: Content.Guard;
}

export async function registerActions(strapi: Core.Strapi): Promise<void> {
  const names = {
    [READ]: 'See the media library',
    [CREATE]: 'Upload files and create folders',
    [UPDATE]: 'Edit, move, replace and delete media',
  };
  await strapi.access.actions.registerMany(
    Object.entries(names).map(([actionId, displayName]) => ({ actionId, displayName, pluginName: 'upload' })),
  );
  await strapi.access.grantByDefault({ editor: [READ, CREATE, UPDATE], viewer: [READ] });
}

export const documentsFor = (strapi: Core.Strapi, uid: string, { guard }: CallOptions): Content.DocumentService =>
  guard ? strapi.documents.as(guard)(uid) : strapi.documents(uid);

const updaters = new WeakMap<Content.Guard, Content.Guard>();

/** Gives options that read exactly what the caller may change, to check that without writing. */
export function asUpdater({ guard }: CallOptions): CallOptions {
  if (!guard) return {};
  return { guard: remember(updaters, guard, () => ({ grants: (_action, model) => guard.grants('update', model) })) };
}

export const editedBy = ({ user, guard }: CallOptions): Content.Values =>
  user && !guard ? { updatedBy: user.id } : {};

export const createdBy = ({ user, guard }: CallOptions): Content.Values =>
  user && !guard ? { createdBy: user.id, updatedBy: user.id } : {};
