import { memberRoutes } from './members.ts';
import { roleRoutes } from './roles.ts';
import { settingRoutes } from './settings.ts';

export const panelRoutes = [...memberRoutes, ...roleRoutes, ...settingRoutes];
