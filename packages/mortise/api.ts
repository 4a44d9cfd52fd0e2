export * from '../host/index.ts';
export type { Lease, Leases, LeaseTarget } from '../../server/src/index.ts';
