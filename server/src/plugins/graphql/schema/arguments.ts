import { loadNexus } from '../libraries.ts';
import type { Loose } from '../services/extension.ts';
import { getFiltersInputTypeName } from '../services/naming.ts';

export function sharedArguments(): Record<string, Loose> {
  const { arg, list } = loadNexus();
  return {
    PaginationArg: arg({ type: 'PaginationArg', default: {} }),
    SortArg: arg({ type: list('String'), default: [] }),
    PublicationStatusArg: arg({ type: 'PublicationStatus', default: 'published' }),
    HasPublishedVersionArg: arg({ type: 'Boolean' }),
    PublicationFilterArg: arg({ type: 'PublicationFilter' }),
  };
}

/** Gives the arguments of a field that reads one or several documents or components. */
export function argumentsOf(
  schema: Loose,
  { multiple = true, isNested = false }: { multiple?: boolean; isNested?: boolean } = {},
): Record<string, Loose> {
  const shared = sharedArguments();
  const isList = multiple && schema.kind !== 'singleType';
  const isRoot = !isNested && schema.modelType !== 'component';
  return {
    ...(isRoot && !multiple && schema.kind === 'collectionType' && { documentId: loadNexus().nonNull('ID') }),
    ...(isList && { filters: getFiltersInputTypeName(schema), pagination: shared.PaginationArg, sort: shared.SortArg }),
    ...(isRoot && {
      status: shared.PublicationStatusArg,
      hasPublishedVersion: shared.HasPublishedVersionArg,
      publicationFilter: shared.PublicationFilterArg,
    }),
  };
}
