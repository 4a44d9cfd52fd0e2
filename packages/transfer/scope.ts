import { FILE_UID, FOLDER_UID, type Content } from '../content/index.ts';
import { errors, suggest } from '../utils/index.ts';

export interface Filters {
  only?: string[];
  exclude?: string[];
  onlyContentTypes?: string[];
  excludeContentTypes?: string[];
}

/** A transfer leaves whatever is outside its scope as it is. */
export interface Scope {
  files: boolean;
  config: boolean;
  /** Only Strapi's database has admins, with their roles and tokens. */
  admins: boolean;
  /** The filters name these types. */
  named: string[];
  covers(uid: string): boolean;
}

const MEDIA_TYPES = [FILE_UID, FOLDER_UID];

function refuseOverlap(only: string[] | undefined, excluded: string[], flags: string): void {
  const both = only?.filter((name) => excluded.includes(name)) ?? [];
  if (both.length > 0) throw new errors.ValidationError(`${both.join(', ')} cannot be in both ${flags}.`);
}

export function scopeOf({ only, exclude = [], onlyContentTypes, excludeContentTypes = [] }: Filters): Scope {
  const withoutMedia = exclude.includes('media-library');
  const excludedParts = withoutMedia ? [...exclude, 'files'] : exclude;
  const excludedTypes = withoutMedia ? [...excludeContentTypes, ...MEDIA_TYPES] : excludeContentTypes;
  refuseOverlap(only, excludedParts, '--only and --exclude');
  refuseOverlap(onlyContentTypes, excludedTypes, '--only-content-types and the excluded types');
  const wants = (part: string): boolean => !excludedParts.includes(part) && (only?.includes(part) ?? true);
  const covers = (uid: string): boolean =>
    wants('content') && !excludedTypes.includes(uid) && (onlyContentTypes?.includes(uid) ?? true);
  return {
    // Bytes stay behind with their records, unless they are asked for.
    files: wants('files') && (only !== undefined || !wants('content') || MEDIA_TYPES.some(covers)),
    config: wants('config'),
    admins: wants('admins'),
    named: [...(onlyContentTypes ?? []), ...excludeContentTypes],
    covers,
  };
}

/** A misspelt exclusion would replace the very type that it was meant to spare. */
export function checkScope({ named }: Scope, content: Content, inArchive: Iterable<string> = []): void {
  const known = [...new Set([...content.contentTypes().map(({ uid }) => uid), ...inArchive])];
  const unknown = named.find((uid) => !known.includes(uid));
  if (unknown !== undefined)
    throw new errors.ValidationError(`There is no content type "${unknown}". ${suggest(unknown, known)}`);
}
