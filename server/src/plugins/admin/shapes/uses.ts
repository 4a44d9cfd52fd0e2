export type * from '../../../shared/used-by-types.ts';
