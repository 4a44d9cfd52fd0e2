import { activityRoutes } from './activity.ts';
import { approvalRoutes } from './approvals.ts';
import { catalogRoutes } from './catalog.ts';
import { changeSetRoutes } from './change-sets.ts';
import { contentRoutes } from './content.ts';
import { documentSetRoutes } from './document-sets.ts';
import { eraseRoutes } from './erase.ts';
import { historyRoutes } from './history.ts';
import { jobRoutes } from './jobs.ts';
import { leaseRoutes } from './leases.ts';
import { localeRoutes } from './locales.ts';
import { mediaRoutes } from './media.ts';
import { passwordResetRoutes } from './password-reset.ts';
import { previewRoutes } from './preview.ts';
import { sessionRoutes } from './session.ts';
import { tableRoutes } from './tables.ts';
import { tokenRoutes } from './tokens.ts';
import { toolRoutes } from './tools.ts';
import { undoRoutes } from './undo.ts';
import { userRoutes } from './users.ts';
import { usedByRoutes } from './uses.ts';
import { viewRoutes } from './views.ts';
import { webhookRoutes } from './webhooks.ts';

export const routes = [
  ...activityRoutes,
  ...approvalRoutes,
  ...catalogRoutes,
  ...changeSetRoutes,
  ...contentRoutes,
  ...documentSetRoutes,
  ...eraseRoutes,
  ...historyRoutes,
  ...jobRoutes,
  ...leaseRoutes,
  ...localeRoutes,
  ...mediaRoutes,
  ...passwordResetRoutes,
  ...previewRoutes,
  ...sessionRoutes,
  ...tableRoutes,
  ...tokenRoutes,
  ...toolRoutes,
  ...undoRoutes,
  ...userRoutes,
  ...usedByRoutes,
  ...viewRoutes,
  ...webhookRoutes,
];
