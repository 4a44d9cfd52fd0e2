import { z, type Core } from 'mortise-cms/internal';
import { parseInput } from '../processing/input.ts';

const settingsSchema = z.looseObject({
  sizeOptimization: z.boolean().default(true),
  responsiveDimensions: z.boolean().default(true),
  autoOrientation: z.boolean().default(false),
});

export type Settings = z.output<typeof settingsSchema>;

export interface SettingsService {
  getSettings(): Promise<Settings>;
  setSettings(value: Partial<Settings>): Promise<void>;
}

export function settingsService(strapi: Core.Strapi): SettingsService {
  const stored = strapi.store({ type: 'plugin', name: 'upload', key: 'settings' });
  return {
    getSettings: async () => settingsSchema.parse((await stored.get()) ?? {}),
    setSettings: async (value) => stored.set({ value: parseInput('settings', settingsSchema, value) }),
  };
}
