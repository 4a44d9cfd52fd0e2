import { connectCommand } from '../../access/index.ts';
import type { Subsystem } from '../../kernel/index.ts';
import type { Strapi } from '../strapi.ts';

const OWNER = 'owner@example.com';

/** Gives the secret, or nothing if the app has a user. The owner gets no password, so nobody can sign in as them. */
function issueFirstToken({ db, access }: Strapi): Promise<string | undefined> {
  return db.transaction(async () => {
    db.lock('mortise:first-token');
    if (await access.users.exists()) return undefined;
    const owner = await access.users.create({ email: OWNER, isActive: true, roles: ['super-admin'] });
    return (await access.tokens.create({ name: 'first-run', adminPermissions: ['*'] }, owner)).accessKey;
  });
}

/** With `admin.firstToken`, a first start prints a token, so that a client can connect at once. */
export function firstTokenSubsystem(strapi: Strapi): Subsystem {
  return {
    async listening() {
      if (!strapi.config.get('admin.firstToken')) return;
      const secret = await issueFirstToken(strapi);
      if (!secret)
        return strapi.log.info('To connect another client: npm run mortise -- token create NAME --preset proposer');
      const command = connectCommand(`${strapi.config.get<string>('server.absoluteUrl')}/mcp`, secret);
      // The secret bypasses the log, which is often collected and kept.
      console.log(
        `\nYour first token has every permission, and is shown only now:\n\n  ${secret}\n\nConnect a client:\n\n  ${command}\n`,
      );
    },
  };
}
