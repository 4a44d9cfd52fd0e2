import type { Core } from 'mortise-cms/internal';
import { desksService } from './desks.ts';

export const services: Core.PluginDefinition['services'] = { desks: desksService };
