import { createTheme, type CSSVariablesResolver } from '@mantine/core';

const SANS = "'Inter Variable', system-ui, sans-serif";
const CLOSE = { closeButtonProps: { 'aria-label': 'Close' } };
const HELP_BELOW = { inputWrapperOrder: ['label', 'input', 'description', 'error'] };

export const theme = createTheme({
  primaryColor: 'pine',
  primaryShade: { light: 7, dark: 7 },
  black: '#211f1b',
  // prettier-ignore
  colors: {
    pine: ['#edf7f3', '#d9eee7', '#b3ded0', '#86cbb7', '#5db69e', '#3d9f86', '#278670', '#1a6f5e', '#145a4d', '#10473d'],
    red: ['#fdf1ee', '#fbe0da', '#f6c0b5', '#f19c8b', '#f08a76', '#dc5a41', '#c9432a', '#b3361f', '#932c19', '#762415'],
    gray: ['#f8f6f2', '#f1eee8', '#e8e4dc', '#ddd8ce', '#cbc5b9', '#a8a194', '#6b655a', '#544f46', '#3a3630', '#211f1b'],
    dark: ['#ece8e0', '#cdc8be', '#a8a297', '#7d786e', '#4d4943', '#312f2b', '#282623', '#1f1e1b', '#171614', '#11100f'],
  },
  fontFamily: SANS,
  fontFamilyMonospace: "'JetBrains Mono Variable', ui-monospace, monospace",
  fontSizes: { xs: '0.78rem', sm: '0.875rem', md: '0.9375rem', lg: '1.0625rem', xl: '1.25rem' },
  headings: {
    fontFamily: SANS,
    fontWeight: '600',
    sizes: { h1: { fontSize: '1.875rem' }, h2: { fontSize: '1rem' }, h3: { fontSize: '0.875rem' } },
  },
  defaultRadius: 'md',
  cursorType: 'pointer',
  respectReducedMotion: true,
  components: {
    Modal: {
      defaultProps: {
        ...CLOSE,
        // Most dialogs hold a form, and a stray click must not drop what was typed in it.
        closeOnClickOutside: false,
        radius: 'lg',
        padding: 'lg',
        overlayProps: { backgroundOpacity: 0.45 },
      },
    },
    Drawer: { defaultProps: { ...CLOSE, position: 'right', padding: 'lg', overlayProps: { backgroundOpacity: 0.35 } } },
    Notification: { defaultProps: { ...CLOSE, withBorder: true } },
    Table: { defaultProps: { verticalSpacing: 'sm', horizontalSpacing: 'md' } },
    InputWrapper: { defaultProps: HELP_BELOW },
    Checkbox: { defaultProps: { radius: 'sm' } },
  },
});

/** The library's own shades of these are too faint to read. */
export const cssVariables: CSSVariablesResolver = () => {
  const readable = {
    '--mantine-color-dimmed': 'var(--muted)',
    '--mantine-color-placeholder': 'var(--muted)',
    '--mantine-color-error': 'var(--bad)',
    '--mantine-color-anchor': 'var(--good)',
  };
  return { variables: {}, light: readable, dark: readable };
};
