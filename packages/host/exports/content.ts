export type * as Content from '../../content/index.ts';
export {
  allowsPath,
  contentAction,
  changedFields,
  defaultsOf,
  differenceOf,
  FILE_UID,
  FILTER_OPERATORS,
  FOLDER_UID,
  itemsOf,
  LIMITS,
  maskOf,
  modelOfItem,
  decodeNames,
  decodePopulate,
  populateEverything,
  PUBLICATION_FILTERS,
  referencesIn,
  referenceTo,
  SCALARS,
  storageOf,
  surelyAllows,
  targetOf,
} from '../../content/index.ts';
export { foldCase, quoteName, type Database, type Migration } from '../../database/index.ts';
export { repeat, type Repeating } from '../../utils/index.ts';
export { entryEventName, entryEventPayload, type EntryEvent } from '../strapi-compat/entry-events.ts';
