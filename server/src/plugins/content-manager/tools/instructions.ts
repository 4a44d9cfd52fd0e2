import {
  bullets,
  FILTER_OPERATORS,
  type McpInstructionsContext,
  type McpInstructionSection,
} from 'mortise-cms/internal';

/** A plugin's own `update_…` is no content tool, so matching the name is not enough. */
const forCallersOf =
  (name: RegExp, body: string) =>
  ({ tools }: McpInstructionsContext): string =>
    tools.some((tool) => tool.meta.contentType && name.test(tool.name)) ? body : '';

const JOBS = {
  find_links: 'Where something is used; broken links',
  replace_text: 'Rename everywhere (preview with find_text)',
  list_translations: 'Missing and outdated translations',
  list_changes: 'What changed this week',
};

export const instructions: McpInstructionSection[] = [
  {
    id: 'content-jobs',
    order: 9,
    title: 'Across the site',
    body: ({ tools }) =>
      bullets(
        ...Object.entries(JOBS).map(([name, job]) => tools.some((tool) => tool.name === name) && `${job}: ${name}`),
      ),
  },
  {
    id: 'content-reading',
    order: 10,
    title: 'Reading content',
    body: forCallersOf(
      /^(list|get)_/,
      bullets(
        'A document is known by its documentId. describe_content_type gives the fields and rules of a type.',
        'Reads show the draft unless you ask for status "published". A result\'s status "modified" means that the draft has changes that are not live; list those with publicationFilter.',
        'Ask for the "fields" that you need. Relations come as ids; "populate" expands them. richText: "markdown" gives rich text as Markdown.',
        `Filters reach through relations and components, and combine with $and, $or and $not. Operators: ${FILTER_OPERATORS.join(' ')}.`,
        'A result with "omitted" lacks those fields, and says how to read them. No row is left out and no value is cut short.',
      ),
    ),
  },
  {
    id: 'content-writing',
    order: 20,
    title: 'Changing content',
    body: forCallersOf(
      /^(create|update|write)_/,
      bullets(
        'Send only what changes. null and "" never erase: name the field in "clear".',
        'A list replaces the whole list. To add, move or remove one item use "patch", and for a part of a long text "replaceText".',
        'Change links with {"connect":[id]} or {"disconnect":[id]}. To place one, connect {"documentId":id,"position":{"before":otherId}}; "after" and "start":true work too.',
        'Rich text takes Markdown.',
        'To translate, update the document with the new "locale" and no expectedVersion. Only shared fields carry over, so send the other fields, lists and links too.',
        'Pass the meta.version that you read as expectedVersion, so that you never overwrite what someone changed since.',
        'dryRun shows the difference and writes nothing. A call repeated with the same idempotencyKey within 24 hours writes only once.',
      ),
    ),
  },
  {
    id: 'content-publishing',
    order: 30,
    title: 'Publishing',
    body: forCallersOf(
      /^publish_/,
      'Edits stay in the draft until you publish it. A link shows on the live site once both documents are published.',
    ),
  },
  {
    id: 'content-history',
    order: 40,
    title: 'Undoing',
    requiresTools: ['restore_revision'],
    body: 'Every change can be undone, deletes included: find it with list_revisions, then call restore_revision. A restored draft is live only once it is published.',
  },
];
