import { errors, type Content } from 'mortise-cms/internal';

/** Reads the documents for many values at once, and in halves if that is more than one read may give. */
export async function readInHalves<Value>(
  values: Value[],
  read: (values: Value[]) => Promise<Content.Document[]>,
): Promise<Content.Document[]> {
  if (values.length === 0) return [];
  try {
    return await read(values);
  } catch (error) {
    if (values.length === 1 || !(error instanceof errors.ApplicationError)) throw error;
    const half = Math.ceil(values.length / 2);
    return [...(await readInHalves(values.slice(0, half), read)), ...(await readInHalves(values.slice(half), read))];
  }
}
