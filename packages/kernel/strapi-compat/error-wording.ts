import { errors } from '../../utils/index.ts';

/** Front ends know a write with several invalid fields by Strapi's message, and read the fields from `details.errors`. */
export function withStrapiWording(error: unknown): unknown {
  if (!(error instanceof errors.ValidationError)) return error;
  const problems = (error.details as { errors?: ({ message?: string } | null)[] } | null)?.errors;
  if (!Array.isArray(problems) || problems.length < 2) return error;
  // A message that does more than repeat the list is the app's own, and stays.
  if (error.message !== problems.map((problem) => problem?.message).join(' ')) return error;
  return new errors.ValidationError(`${problems.length} errors occurred`, { errors: problems });
}
