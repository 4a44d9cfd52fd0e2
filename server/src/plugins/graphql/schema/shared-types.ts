// These types are in every schema, whatever its content types are.
import { PUBLICATION_FILTERS } from 'mortise-cms/internal';
import { enumType, list, nonNull } from 'nexus';
import { pageInfoResolver } from '../content/reads.ts';
import { getScalarFilterInputTypeName } from '../services/naming.ts';
import type { SchemaBuilder } from './builder.ts';
import { SCALAR_NAMES } from './scalar-names.ts';
import { scalars } from './scalars.ts';

const COMPARISONS = 'eq eqi ne nei startsWith endsWith contains notContains containsi notContainsi gt gte lt lte';

const allOf = <Type>(names: string, type: Type): Record<string, Type> =>
  Object.fromEntries(names.split(' ').map((name) => [name, type]));

const enumOf = (name: string, values: readonly string[]): object =>
  enumType({ name, members: Object.fromEntries(values.map((one) => [one.toUpperCase().replaceAll('-', '_'), one])) });

export function addSharedTypes(builder: SchemaBuilder): void {
  builder.types.push(
    scalars(),
    enumOf('PublicationStatus', ['draft', 'published']),
    enumOf('PublicationFilter', PUBLICATION_FILTERS),
  );
  builder.object('Error', { code: { type: nonNull('String') }, message: { type: 'String' } });
  builder.object('Pagination', allOf('total page pageSize pageCount', { type: nonNull('Int') }));
  builder.object('ResponseCollectionMeta', {
    pagination: { type: nonNull('Pagination'), resolve: pageInfoResolver(builder.app) },
  });
  builder.object('DeleteMutationResponse', { documentId: { type: nonNull('ID') } });
  builder.input('PaginationArg', allOf('page pageSize start limit', 'Int'));
  for (const scalar of new Set(['ID', ...Object.values(SCALAR_NAMES)])) {
    const name = getScalarFilterInputTypeName(scalar);
    builder.input(name, {
      ...allOf('and or', list(scalar)),
      not: name,
      ...allOf(COMPARISONS, scalar),
      ...allOf('null notNull', 'Boolean'),
      ...allOf('in notIn between', list(scalar)),
    });
  }
}
