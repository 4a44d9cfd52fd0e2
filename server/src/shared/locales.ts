/** No tool adds a locale, so an error about an unknown one says who can. */
export const HOW_TO_ADD_LOCALE = 'An admin can add a locale in the panel, under Settings > Locales.';
