import type { Command } from 'commander';
import type { Permission } from '../../../access/index.ts';
import { collect } from '../../options.ts';
import { printTable } from '../../output.ts';
import { withApp } from '../../with-app.ts';
import {
  addPermissionOptions,
  chosenPermissions,
  permissionRow,
  type PermissionOptions,
} from './permission-options.ts';

const printPermissions = (permissions: readonly Permission[]): void =>
  printTable(permissions.map(permissionRow), 'The role has no permissions.');

export function addRoleCommands(program: Command): void {
  const role = program.command('role').description('List roles, and grant and revoke their permissions');
  role
    .command('list')
    .description('List roles')
    .action(() =>
      withApp(async ({ access }) => {
        const roles = await access.roles.find();
        printTable(
          roles.map(({ id, name, code, description }) => ({ id, name, code, description: description ?? '' })),
        );
      }),
    );
  role
    .command('show <role>')
    .description("List a role's permissions")
    .action((name: string) =>
      withApp(async ({ access: { roles } }) => {
        const found = await roles.get(name);
        if (roles.hasSuperAdminRole({ roles: [found] })) console.log('The super admin holds every action.');
        else printPermissions(found.permissions);
      }),
    );
  role
    .command('actions')
    .description('List the actions that roles and tokens can be granted')
    .action(() =>
      withApp(({ access }) =>
        printTable(
          access.actions.values().map(({ actionId, displayName }) => ({ action: actionId, allows: displayName })),
        ),
      ),
    );
  role
    .command('create <name>')
    .description('Create a role without permissions')
    .option('--description <text>', 'who it is for')
    .action((name: string, { description }: { description?: string }) =>
      withApp(async ({ access }) =>
        console.log(`Created the role ${(await access.roles.create({ name, description })).name}.`),
      ),
    );
  addPermissionOptions(role.command('grant <role>'))
    .description('Add permissions to a role')
    .argument('<actions...>', 'such as read, publish or mcp:use', collect)
    .action((name: string, action: string[], options: PermissionOptions) =>
      withApp(async (strapi) => {
        const permissions = await chosenPermissions(strapi, { ...options, action });
        printPermissions(await strapi.access.roles.addPermissions(name, permissions));
      }),
    );
  role
    .command('revoke <role>')
    .description('Take actions away from a role, and so from the tokens of its users')
    .argument('<actions...>', 'such as delete or mcp:use', collect)
    .option('--type <types>', 'only on these content types', collect)
    .action((name: string, action: string[], options: PermissionOptions) =>
      withApp(async (strapi) => {
        const permissions = await chosenPermissions(strapi, { ...options, action });
        printPermissions(await strapi.access.roles.removePermissions(name, permissions));
      }),
    );
}
