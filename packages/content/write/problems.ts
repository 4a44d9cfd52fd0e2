import { errors } from '../../utils/index.ts';
import type { Field } from '../schema/model.ts';
import { isUnique } from '../storage/indexes.ts';

export type Path = readonly (string | number)[];

const MAX_REPORTED = 20;

export const showPath = (path: Path): string =>
  path
    .map((step, index) => (typeof step === 'number' ? `[${step}]` : `${index > 0 ? '.' : ''}${step.slice(0, 100)}`))
    .join('');

/** Collects what is wrong with an input, so that a caller can fix it all in one go. */
export class Problems {
  readonly #found: { path: string[]; message: string; name: 'ValidationError' }[] = [];

  /** `problem` completes a sentence that starts with the path. */
  add(path: Path, problem: string): void {
    if (this.#found.length === MAX_REPORTED) return;
    const message = `${showPath(path)} ${problem}`.trim();
    this.#found.push({
      path: path.map(String),
      message: /[.?]$/.test(message) ? message : `${message}.`,
      name: 'ValidationError',
    });
  }

  throwIfAny(): void {
    if (this.#found.length > 0)
      throw new errors.ValidationError(this.#found.map(({ message }) => message).join(' '), { errors: this.#found });
  }
}

export function refuse(path: Path, problem: string): never {
  const problems = new Problems();
  problems.add(path, problem);
  return problems.throwIfAny() as never;
}

/** Refuses a write whose values in these fields another document has. */
export function refuseTaken([first, ...others]: readonly Field[]): never {
  const together = others.length > 0 ? ` together with ${others.map(({ name }) => name).join(' and ')}` : '';
  const has = others.length > 0 || !isUnique(first!) ? 'the same' : 'this value';
  return refuse([first!.name], `must be unique${together}, and another ${first!.parent.uid} has ${has}`);
}
