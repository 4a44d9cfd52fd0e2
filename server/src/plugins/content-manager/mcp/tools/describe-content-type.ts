import { ai, errors, suggest } from 'mortise-cms/internal';
import { describeType, summariseType } from '../../services/describing.ts';
import { ACTIONS, desksOf } from '../../services/desks.ts';
import { OBJECTS, outputSchema } from '../output-schemas.ts';
import { fittedResult } from '../../../../shared/result-size.ts';
import { inputSchema } from '../schemas.ts';
import { onAnyType, SHARED, type ContentTool, type TypeFacts } from '../type-tool.ts';

const input = inputSchema({ required: [], optional: ['type', 'field'] });
const output = outputSchema({ types: OBJECTS, fields: OBJECTS }, []);

export const describeContentTypeTool = (types: readonly TypeFacts[]): ContentTool => ({
  ...SHARED,
  name: 'describe_content_type',
  title: 'Content: describe a type',
  description:
    "A content type's fields, validation rules and locales, and what you may do with it. Without type, lists the types.",
  kind: 'read',
  annotations: { openWorldHint: false },
  auth: onAnyType(types, ACTIONS),
  resolveInputSchema: () => input,
  resolveOutputSchema: () => output,
  createHandler:
    (strapi, caller) =>
    async ({ args: { type, field } }) => {
      if (type === undefined)
        return ai.mcp.jsonResult({ types: desksOf(strapi).all(caller, ACTIONS).map(summariseType) });
      const described = await describeType(desksOf(strapi).named(caller, type, ACTIONS));
      if (field === undefined)
        return fittedResult(
          strapi,
          described,
          described.fields,
          () => 'Repeat the call with "field" for each that you need.',
        );
      const names = described.fields.map(({ name }) => name as string);
      if (!names.includes(field))
        throw new errors.ValidationError(`There is no field "${field.slice(0, 100)}". ${suggest(field, names)}`);
      return ai.mcp.jsonResult({ ...described, fields: [described.fields[names.indexOf(field)]] });
    },
});
