/**
 * This key of `ctx.state` is true while further writes do not count against the limit on anonymous writes. A request
 * counts once, so that it is never refused halfway. GraphQL clears it before each mutation.
 */
export const IS_WRITE_COUNTED = Symbol('the write is counted');
