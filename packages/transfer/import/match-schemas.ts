import { FILE_UID, FOLDER_UID, SCALARS, type Model, type ScalarType } from '../../content/index.ts';
import { errors } from '../../utils/index.ts';
import { quoted } from '../archive/limits.ts';
import { LOCALE_UID } from '../site.ts';
import { sourceName, type ImportJob } from './job.ts';
import type { ArchivedAttribute, ArchivedSchema } from './records.ts';

const BUILT_IN = [FILE_UID, FOLDER_UID, LOCALE_UID];
const SHOWN_PROBLEMS = 50;

/** Describes what an attribute holds, which is the same for string and text, for example. */
export function shapeOf({
  type,
  relation = '',
  target,
  mappedBy,
  multiple,
  repeatable,
  component,
}: ArchivedAttribute): string {
  if (type === 'dynamiczone') return 'a dynamic zone';
  if (type === 'component') return `a ${repeatable ? 'repeatable' : 'single'} component ${component}`;
  if (type === 'media') return multiple ? 'several media' : 'single media';
  if (type === 'relation')
    return `a relation to ${/Many$|^manyWay$/.test(relation) ? 'many' : 'one'} ${target ?? 'of any type'}${mappedBy ? `, mapped by "${mappedBy}"` : ''}`;
  // A password's hash must not become readable, nor plain text pass for a hash.
  return type !== 'password' && Object.hasOwn(SCALARS, type) ? SCALARS[type as ScalarType].storage : type;
}

/** No schema here could hold links to the types of missing plugins. */
const cannotExist = ({ site }: ImportJob, { type, target }: ArchivedAttribute): boolean =>
  type === 'relation' && target !== undefined && !target.startsWith('api::') && !site.content.models.has(target);

function* optionProblems(job: ImportJob, schema: ArchivedSchema, model: Model): Generator<string> {
  const options = [
    ['options.draftAndPublish', schema.options?.draftAndPublish === true, model.draftAndPublish],
    ['pluginOptions.i18n.localized', schema.pluginOptions?.i18n?.localized === true, model.localized],
  ] as const;
  for (const [option, there, here] of options)
    if (there !== here) yield `${model.uid}: ${option} is ${there} in ${sourceName(job)}. Make it ${there} here.`;
}

function* problemsOf(job: ImportJob, model: Model, seen: Set<Model>): Generator<string> {
  const schema = job.schemas.get(model.uid);
  if (!schema || seen.has(model)) return;
  seen.add(model);
  if (model.kind !== 'component') yield* optionProblems(job, schema, model);
  for (const [name, attribute] of Object.entries(schema.attributes)) {
    const field = model.fields.get(name);
    const [subject, there] = [`${model.uid}: the attribute ${quoted(name)}`, shapeOf(attribute)];
    if (field?.system) continue;
    if (!field) {
      // The inverse side holds nothing, and its owner is checked by itself.
      if (attribute.mappedBy || /^morph(One|Many)$/.test(attribute.relation ?? '') || cannotExist(job, attribute))
        continue;
      if (BUILT_IN.includes(model.uid) || name.startsWith('strapi_'))
        job.report.note(`Skipped the attribute ${quoted(name)} of ${model.uid}, which Mortise does not have`);
      else yield `${subject} (${there}) is missing here. Add it to the schema.`;
    } else if (shapeOf(field.attribute) !== there)
      yield `${subject} is ${there} in ${sourceName(job)} and ${shapeOf(field.attribute)} here. Make it ${there}.`;
    else if (field.kind === 'component') {
      for (const uid of attribute.components ?? [])
        if (!field.components.some((component) => component.uid === uid))
          yield `${subject} allows the component ${quoted(uid)} in ${sourceName(job)}. Add it to that zone.`;
      for (const component of field.components) yield* problemsOf(job, component, seen);
    }
  }
}

/** Gives the types to import. Throws, naming each difference, if the site could not hold all their data. */
export function matchSchemas(job: ImportJob): Model[] {
  const { site, scope, report, schemas, totals, exportedTypes } = job;
  const problems: string[] = [];
  const seen = new Set<Model>();
  const types = new Map(site.content.contentTypes().map((model) => [model.uid, model]));
  for (const [uid, total] of totals) {
    const model = types.get(uid);
    if (!scope.covers(uid)) continue;
    if (model) for (const problem of problemsOf(job, model, seen)) problems.push(problem);
    else if (uid.startsWith('api::')) problems.push(`${uid}: this type is missing here. Copy its schema.json.`);
    else report.note(`Skipped entries of ${uid}, since this site has no such plugin`, total);
  }
  if (problems.length > 0)
    throw new errors.ValidationError(
      [
        `${job.adminEntries ? "Strapi's" : "The archive's"} schemas differ from this site's, so content would be lost:`,
        ...problems.slice(0, SHOWN_PROBLEMS).map((problem) => `- ${problem}`),
        ...(problems.length > SHOWN_PROBLEMS ? [`- and ${problems.length - SHOWN_PROBLEMS} more`] : []),
        'Change the schemas, or leave those types out with --exclude-content-types.',
      ].join('\n'),
    );
  return [...types.values()].filter(({ uid }) => {
    if (!scope.covers(uid)) return false;
    // An archive without entities or locales was exported without them, since every site has a locale.
    const isExported = exportedTypes?.includes(uid) ?? totals.size > 0;
    if (totals.has(uid) || (schemas.has(uid) && uid !== LOCALE_UID && isExported)) return true;
    if (!job.merge) report.note(`Left ${uid} as it was, since ${sourceName(job)} does not cover it`);
    return false;
  });
}
