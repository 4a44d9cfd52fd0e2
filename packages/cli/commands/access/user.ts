import { Option, type Command } from 'commander';
import type { Access, User } from '../../../access/index.ts';
import { printTable } from '../../output.ts';
import { withApp } from '../../with-app.ts';
import { ask, askNewPassword, passwordFromStdin } from '../../prompt.ts';

interface Options {
  email?: string;
  password?: string;
  passwordStdin?: boolean;
  firstname?: string;
  lastname?: string;
  role?: string[];
  block?: boolean;
  unblock?: boolean;
}

const EMAIL = ['-e, --email <email>', "the admin's email address"] as const;
const PASSWORD = ['-p, --password <password>', 'at least 8 characters (asked for in a terminal, if left out)'] as const;
const PASSWORD_STDIN = ['--password-stdin', 'read the password from standard input'] as const;

const roleList = (value: string, earlier: string[] = []): string[] => [...earlier, ...value.split(',')];
const roleNames = ({ roles }: User): string => roles.map(({ name }) => name).join(', ');

async function credentials({ email, password, passwordStdin }: Options): Promise<{ email: string; password: string }> {
  return {
    email: email ?? (await ask('--email', 'Email: ')),
    password: password ?? (await (passwordStdin ? passwordFromStdin() : askNewPassword())),
  };
}

const userRow = (user: User): Record<string, string | number> => ({
  id: user.id,
  email: user.email,
  name: [user.firstname, user.lastname].filter(Boolean).join(' '),
  roles: roleNames(user),
  state: user.blocked ? 'blocked' : user.isActive ? 'active' : 'inactive',
});

/** Runs the bootstrap first, since it may make the roles and users that a command names. */
const withUsers = (work: (users: Access['users']) => Promise<void>): Promise<void> =>
  withApp(({ access }) => work(access.users));

export function addUserCommands(program: Command): void {
  program
    .command('admin:create-user')
    .alias('admin:create')
    .description('Create an admin')
    .option(...EMAIL)
    .option(...PASSWORD)
    .option(...PASSWORD_STDIN)
    .option('-f, --firstname <name>')
    .option('-l, --lastname <name>')
    .option('-r, --role <roles>', 'such as editor or viewer (default: super-admin)', roleList)
    .action(async (options: Options) => {
      const { firstname, lastname, role: roles = ['super-admin'] } = options;
      const input = { ...(await credentials(options)), firstname, lastname, roles, isActive: true };
      await withUsers(async (users) => {
        const user = await users.create(input);
        console.log(`Created ${user.email} (${roleNames(user)}).`);
      });
    });
  program
    .command('admin:reset-user-password')
    .alias('admin:reset-password')
    .description("Set an admin's password")
    .option(...EMAIL)
    .option(...PASSWORD)
    .option(...PASSWORD_STDIN)
    .action(async (options: Options) => {
      const { email, password } = await credentials(options);
      await withUsers((users) => users.resetPasswordByEmail(email, password));
      console.log('The password is changed.');
    });
  program
    .command('admin:list-users')
    .description('List admins')
    .action(() =>
      withUsers(async (users) =>
        printTable((await users.findMany()).map(userRow), 'There are no admins. Run "mortise admin:create-user".'),
      ),
    );
  program
    .command('admin:update-user')
    .description("Replace an admin's roles, or block them and their tokens")
    .requiredOption(...EMAIL)
    .option('-r, --role <roles>', 'the roles that they have from now on', roleList)
    .addOption(new Option('--block', 'stop them and their tokens').conflicts('unblock'))
    .option('--unblock', 'let them in again')
    .action(({ email, role: roles, block, unblock }: Options & { email: string }) =>
      withUsers(async (users) => {
        const state = unblock ? { blocked: false, isActive: true } : { blocked: block };
        printTable([userRow(await users.updateById((await users.getByEmail(email)).id, { roles, ...state }))]);
      }),
    );
}
