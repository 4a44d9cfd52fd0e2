// These settings are in `strapi.store`, under the keys and in the shapes that Strapi uses.
import type { Core } from 'mortise-cms/internal';
import { storeOf } from './names.ts';
import type { Grant } from './providers/types.ts';

export interface EmailTemplate {
  from?: { name?: string; email?: string };
  response_email?: string;
  /** This is the subject. */
  object: string;
  message: string;
}

export interface Settings {
  advanced: {
    unique_email: boolean;
    allow_register: boolean;
    email_confirmation: boolean;
    email_reset_password: string | null;
    email_confirmation_redirection: string | null;
    default_role: string;
  };
  email: Record<'reset_password' | 'email_confirmation', { display: string; icon: string; options: EmailTemplate }>;
  grant: Record<string, Grant>;
}

const template = (object: string, ...paragraphs: string[]): EmailTemplate => ({
  from: { name: '', email: '' },
  response_email: '',
  object,
  message: paragraphs.map((text) => `<p>${text}</p>`).join('\n'),
});

const DEFAULTS: Settings = {
  advanced: {
    unique_email: true,
    allow_register: true,
    email_confirmation: false,
    email_reset_password: null,
    email_confirmation_redirection: null,
    default_role: 'authenticated',
  },
  email: {
    reset_password: {
      display: 'Email.template.reset_password',
      icon: 'sync',
      options: template(
        'Reset password',
        'Open this link to choose a new password:',
        '<%= URL %>?code=<%= TOKEN %>',
        'If you did not ask for it, you can ignore this message.',
      ),
    },
    email_confirmation: {
      display: 'Email.template.email_confirmation',
      icon: 'check-square',
      options: template(
        'Account confirmation',
        'Open this link to confirm your email address:',
        '<%= URL %>?confirmation=<%= CODE %>',
      ),
    },
  },
  grant: { email: { enabled: true, icon: 'envelope' } },
};

export async function settingOf<Key extends keyof Settings>(strapi: Core.Strapi, key: Key): Promise<Settings[Key]> {
  return (await storeOf(strapi).get<Settings[Key]>({ key })) ?? DEFAULTS[key];
}

/** Apps read a setting from the store, change a part and write it back, so each must be there. */
export async function storeDefaultSettings(strapi: Core.Strapi): Promise<void> {
  const store = storeOf(strapi);
  for (const [key, value] of Object.entries(DEFAULTS)) if (!(await store.get({ key }))) await store.set({ key, value });
}
