import { errors } from '../../utils/index.ts';
import type { Engine } from '../engine.ts';
import { findUses } from '../read/uses.ts';
import type { Field, Values } from '../schema/model.ts';
import type { Change } from '../storage/save.ts';

const FILE_KINDS: Record<string, string> = { image: 'images', video: 'videos', audio: 'audios' };

/** Gives the name by which a media field's `allowedTypes` knows the file's type. */
export const fileKindOf = ({ mime }: Values): string => FILE_KINDS[String(mime).split('/')[0]!] ?? 'files';

/** Refuses a change that would leave a file in a field that does not take its new type. */
export async function checkKindChange(engine: Engine, { model, action, before, after }: Change): Promise<void> {
  if (!before || !after || action === 'import') return;
  const [was, kind] = [fileKindOf(before), fileKindOf(after)];
  if (was === kind) return;
  // Rich text shows its files as images.
  const refuses = (field: Field): boolean =>
    field.kind === 'scalar' ? was === 'images' : field.attribute.allowedTypes?.includes(kind) === false;
  const params = { documentIds: [after.documentId], limit: 1, inFields: refuses, ignoresHyperlinks: true };
  const [use] = await findUses(engine, model, params);
  if (!use) return;
  const { displayName = use.type } = engine.models.get(use.type)!.schema.info ?? {};
  throw new errors.ValidationError(
    `"${String(before.name)}" is used in the field "${use.field}" of ${displayName}, which does not take ${String(after.mime)}. Upload this as a new file, or take the old one out of that field first.`,
  );
}
