// Members, their roles and their permissions move as ordinary entries, except for what is here.
import type { Model, Values } from '../content/index.ts';
import type { ImportJob } from './import/job.ts';
import type { Report } from './report.ts';
import type { Setting } from './site.ts';

const USER_UID = 'plugin::users-permissions.user';
const ROLE_UID = 'plugin::users-permissions.role';
const PERMISSION_UID = 'plugin::users-permissions.permission';

/** Strapi stores a reset code in the clear and for ever, and would take the hash of one of Mortise's for the code. */
export const withoutResetCode = (uid: string, data: Values): Values =>
  uid === USER_UID && data.resetPasswordToken != null ? { ...data, resetPasswordToken: null } : data;

/** A merge must not change who may do what, so a role that the site has stays as it is, and gets the archive's members. */
export async function keepSiteRoles({ site, scratch, report, totals }: ImportJob): Promise<void> {
  const model = site.content.models.get(ROLE_UID);
  if (!model || !totals.has(ROLE_UID)) return;
  for await (const rows of site.content.storage.scan(model))
    for (const { documentId, type, name } of rows) {
      const archived = scratch.all<{ id: number }>(
        `select e.id from entities e cross join lines l on l.id = e.line
         where e.type = ? and (e.document_id = ? or l.text ->> '$.data.type' = ?)`,
        ROLE_UID,
        documentId,
        type as string | null,
      );
      for (const { id } of archived) {
        const ofRole = "links where holder_type = ? and field = 'role' and target_id = ?";
        scratch.run(
          'update entities set document_id = ?, line = null where type = ? and id = ?',
          documentId,
          ROLE_UID,
          id,
        );
        scratch.run(
          `delete from entities where type = ? and id in (select holder_id from ${ofRole})`,
          PERMISSION_UID,
          PERMISSION_UID,
          id,
        );
        scratch.run(`delete from ${ofRole}`, PERMISSION_UID, id);
        report.note(`Left the members' role "${String(name)}" and its permissions as this site has them`);
      }
    }
}

/** A template's sender wins over `defaultFrom`, and mail servers refuse mail from a domain that is not the site's. */
export function noteStrapiSender(report: Report, { key, value }: Setting): void {
  if (key === 'plugin_users-permissions_email' && JSON.stringify([value]).includes('"no-reply@strapi.io"'))
    report.note("Members' emails are sent from no-reply@strapi.io. Change that in the panel, under Members and Emails");
}

export function noteMemberDifferences(
  { scratch, report, totals, exportedTypes, adminEntries }: ImportJob,
  models: readonly Model[],
): void {
  const imported = models.map(({ uid }) => uid);
  const isFromStrapi = adminEntries !== undefined || exportedTypes === undefined;
  if (isFromStrapi && imported.includes(PERMISSION_UID) && totals.has(PERMISSION_UID))
    report.note("Anonymous callers and members read drafts only once their role has the type's readDrafts grant");
  if (!imported.includes(USER_UID)) return;
  const { total } = scratch.get<{ total: number }>(
    `select count(*) as total from entities e cross join lines l on l.id = e.line
     where e.type = ? and l.text ->> '$.data.resetPasswordToken' <> ''`,
    USER_UID,
  )!;
  report.note('Members who had a code to reset their password must ask for a new one', total);
}
