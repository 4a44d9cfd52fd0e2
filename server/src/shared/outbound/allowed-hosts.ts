import { z } from 'mortise-cms/internal';

/** This setting lets a request reach a private address. */
export const allowedHostsSchema = z
  .array(z.string().regex(/^[^\s/]+:\d+$/, 'must be a host and port, as in assets:8080'))
  .default([]);
