/** Mortise behaves like this release of Strapi, and writes exports in its format. */
export const STRAPI_VERSION = '5.61.0';
