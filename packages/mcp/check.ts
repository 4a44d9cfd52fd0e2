import { createMongoAbility } from '@casl/ability';
import type { Caller } from '../access/index.ts';
import { isRecord } from '../utils/index.ts';
import { CallerContext } from './dispatch/caller-context.ts';
import type { Endpoint } from './dispatch/endpoint.ts';
import { MAX_INSTRUCTIONS, renderInstructions, renderSections, SAFETY_SECTIONS } from './dispatch/instructions.ts';
import { ANONYMOUS } from './gate/permissions.ts';
import type { McpHost } from './host.ts';
import type { Capability } from './registry/capability.ts';
import type { Operation, Schemas, Tool } from './registry/tool.ts';
import { alternatives, propertiesOf, requiredOf } from './schemas/portable.ts';
import type { McpFinding, McpJsonSchema } from './types/index.ts';

type Problem = Omit<McpFinding, 'about'>;

const MAX_DESCRIPTION = 1024;
const NOT_AT_THE_TOP = ['anyOf', 'allOf', 'not', 'enum'];

/** Schemas may depend on the caller, so they are checked for one who may do everything. */
const FULL_ACCESS: Caller = {
  user: { ...ANONYMOUS.user, isSuperAdmin: true },
  token: undefined,
  ability: createMongoAbility([{ action: 'manage', subject: 'all' }]),
  fingerprint: 'check',
};

const error = (problem: string): Problem => ({ level: 'error', problem });
const warning = (problem: string): Problem => ({ level: 'warning', problem });
const listOf = (names: readonly string[]): string => names.map((name) => `"${name}"`).join(', ');

export const NO_OUTPUT_SCHEMA = 'It has no "outputSchema", so a script has to guess the shape of its result.';

const unregisteredActions = ({ access }: Capability, host: McpHost): string[] =>
  [...new Set(access.permissions.map(({ action }) => action))].filter((action) => !host.isAction(action));

const HOW_TO_REGISTER = 'Register it in bootstrap() with strapi.access.actions.register({ actionId, displayName }).';

/** An action that nobody registered can be granted to nobody, which looks like a tool that went missing. */
export function warnOfUngrantable(capabilities: readonly Capability[], host: McpHost): void {
  for (const capability of capabilities) {
    const { name, owner, access } = capability;
    const [unknown] = unregisteredActions(capability, host);
    const hasOtherWay = access.needs === 'any' && access.permissions.some(({ action }) => host.isAction(action));
    if (unknown && !hasOtherWay)
      host.log.warn(
        `Nobody can use "${name}" of "${owner}": it needs ${unknown}, which is not registered. ${HOW_TO_REGISTER}`,
      );
  }
}

/** Lists every object in a schema with its path. */
function objectsIn(schema: unknown, path: string = ''): { path: string; object: McpJsonSchema }[] {
  const forms = new Set([...(isRecord(schema) ? [schema] : []), ...alternatives(schema)]);
  return [...forms].flatMap((object) => [
    { path, object },
    ...(object.items ? objectsIn(object.items, path.replace(/\.$/, '[].')) : []),
    ...Object.entries(propertiesOf(object)).flatMap(([name, member]) => objectsIn(member, `${path}${name}.`)),
  ]);
}

const pathsOf = (schema: McpJsonSchema, pick: (object: McpJsonSchema) => string[]): string[] => [
  ...new Set(objectsIn(schema).flatMap(({ path, object }) => pick(object).map((name) => path + name))),
];

const fieldsThat =
  (test: (member: unknown, name: string) => boolean) =>
  (object: McpJsonSchema): string[] =>
    Object.entries(propertiesOf(object)).flatMap(([name, member]) => (test(member, name) ? [name] : []));

function schemaProblems({ input: { json }, output }: Schemas): Problem[] {
  const problems: Problem[] = [];
  const report = (names: string[], make: (names: string) => Problem): void => {
    if (names.length > 0) problems.push(make(listOf(names)));
  };
  if (json.type !== 'object' || (output && output.json.type !== 'object'))
    problems.push(error('Its schemas must describe objects, or it is not listed.'));
  report(
    NOT_AT_THE_TOP.filter((keyword) => keyword in json),
    () => error('Common clients reject an input schema that is a choice or a combination. Make it one object.'),
  );
  report(fieldsThat((_, name) => !/^[\w.-]{1,64}$/.test(name))(json), (names) =>
    error(`Common clients reject the argument ${names}. Use 1 to 64 letters, digits, "_", "." and "-".`),
  );
  report(
    pathsOf(
      json,
      fieldsThat((member) => !isRecord(member)),
    ),
    (names) => error(`Common clients reject ${names}, whose schema is not an object. Give it a "type".`),
  );
  report(
    pathsOf(json, (object) =>
      object.properties ? requiredOf(object).filter((name) => !(name in propertiesOf(object))) : [],
    ),
    (names) => error(`Common clients reject a schema that requires ${names} without defining it.`),
  );
  const isDescribed = (member: unknown): boolean =>
    [member, ...alternatives(member)].some((each) => isRecord(each) && (each.description ?? each.const) !== undefined);
  report(
    pathsOf(
      json,
      fieldsThat((member) => !isDescribed(member)),
    ),
    (names) => warning(`No description tells a model what to send for ${names}.`),
  );
  return problems;
}

async function operationProblems(endpoint: Endpoint, tool: Tool, operation: Operation): Promise<Problem[]> {
  try {
    const schemas = await operation.resolveSchemas(endpoint.contextOf(FULL_ACCESS));
    return [...schemaProblems(schemas), ...(tool.source && !schemas.output ? [warning(NO_OUTPUT_SCHEMA)] : [])];
  } catch (cause) {
    return [error(`Its schemas cannot be made, so it is not listed: ${(cause as Error).message}`)];
  }
}

/** Names the safety rules, and the text of the app and its plugins, that some clients would never show to a model. */
async function instructionFindings(endpoint: Endpoint): Promise<McpFinding[]> {
  await endpoint.refresh();
  const callerCtx = new CallerContext(endpoint, FULL_ACCESS, { via: 'cli', extra: {} });
  const sections = await renderSections(callerCtx);
  const whole = await renderInstructions(callerCtx, sections);
  const kept = whole.slice(0, MAX_INSTRUCTIONS);
  const cutOff = [...sections]
    .filter(([{ id, owner }]) => SAFETY_SECTIONS.includes(id) || !endpoint.host.isBuiltIn(owner))
    .filter(([, text]) => whole.includes(text) && !kept.includes(text))
    .map(([{ id }]) => id);
  const isOwnTextCut = endpoint.settings.instructions !== undefined && whole.length > kept.length;
  if (cutOff.length === 0 && !isOwnTextCut) return [];
  const problem =
    `Some clients keep only the first ${MAX_INSTRUCTIONS.toLocaleString('en')} of their ${whole.length} characters` +
    `${cutOff.length > 0 ? `, which cuts off ${listOf(cutOff)}` : ''}. Put what a model must know in the descriptions ` +
    'of the tools, or in a short section with "order: 4", which follows the safety rules.';
  return [{ ...warning(problem), about: `The instructions of ${endpoint.settings.path}` }];
}

/** Finds faults in what the app and its plugins have registered. */
export async function check(endpoint: Endpoint): Promise<McpFinding[]> {
  const { catalog, host } = endpoint;
  const findings: McpFinding[] = [];
  for (const capability of catalog.capabilities.filter(({ owner }) => !host.isBuiltIn(owner))) {
    const problems = unregisteredActions(capability, host).map((action) =>
      error(`It names the permission ${action}, which nobody registered. ${HOW_TO_REGISTER}`),
    );
    const tool = catalog.tools.get(capability.name);
    const operation = tool?.operations.find((each) => each === capability);
    if (tool && operation) problems.push(...(await operationProblems(endpoint, tool, operation)));
    if (operation && operation.description.length > MAX_DESCRIPTION)
      problems.push(warning(`Some clients cut or reject a description of over ${MAX_DESCRIPTION} characters.`));
    const action = tool?.isRouter && operation ? ` (${operation.action})` : '';
    const about = (operation && tool?.source?.file) ?? `${capability.name}${action} of "${capability.owner}"`;
    findings.push(...problems.map((problem) => ({ ...problem, about })));
  }
  return [...findings, ...(await instructionFindings(endpoint))];
}
