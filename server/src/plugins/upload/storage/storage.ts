import type { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { errors, type Core } from 'mortise-cms/internal';
import { configOf } from '../config.ts';
import { localProvider } from './local-provider.ts';
import type { Provider, StoredObject } from './provider.ts';

/** Reads and writes bytes through the provider, and never touches the database. */
export class Storage {
  readonly #strapi: Core.Strapi;
  /** Files from before a change of provider are still on this disk. */
  readonly #local: Provider;

  constructor(strapi: Core.Strapi) {
    this.#strapi = strapi;
    this.#local = localProvider(strapi.dirs.static.public);
  }

  get providerName(): string {
    return configOf(this.#strapi).provider;
  }

  manages(object: StoredObject): boolean {
    return this.#providerOf(object) !== undefined;
  }

  /** Replaces what has the same hash and ext. Gives the object with its `url`, `provider` and `provider_metadata`. */
  async write(object: StoredObject, stream: Readable): Promise<StoredObject> {
    const provider = this.#require(object);
    const { actionOptions } = configOf(this.#strapi);
    const given: StoredObject & { stream?: Readable; buffer?: Buffer } = { ...object };
    // The stream may fail before the provider starts to read it, and its reader still gets that error.
    stream.on('error', () => {});
    try {
      if (provider.uploadStream)
        await provider.uploadStream(Object.assign(given, { stream }), actionOptions.uploadStream);
      else await provider.upload!(Object.assign(given, { buffer: await buffer(stream) }), actionOptions.upload);
    } finally {
      stream.destroy();
    }
    const { stream: _stream, buffer: _buffer, ...stored } = given;
    return { ...stored, provider: object.provider ?? this.providerName };
  }

  /** Throws `NotFoundError` when the bytes are missing. */
  async read(object: StoredObject): Promise<Readable> {
    const provider = this.#providerOf(object);
    if (provider?.readStream) return provider.readStream(object);
    const url = (await this.signedUrl(object)) ?? object.url ?? '';
    const { openUrl } = await import('../../../shared/outbound/open-url.ts');
    return (await openUrl(url, configOf(this.#strapi).download)).response;
  }

  /** Copies within the provider of `from`. */
  async copy(from: StoredObject, to: StoredObject): Promise<StoredObject> {
    const provider = this.#require(from);
    const copy = { ...to, provider: from.provider };
    if (!provider.copyObject) return this.write(copy, await this.read(from));
    await provider.copyObject(from, copy);
    return copy;
  }

  async remove(object: StoredObject): Promise<void> {
    await this.#require(object).delete({ ...object }, configOf(this.#strapi).actionOptions.delete);
  }

  /** Bytes with a provider that is no longer in use are out of reach, and stay. */
  async removeIfManaged(object: StoredObject): Promise<void> {
    if (this.manages(object)) await this.remove(object);
  }

  /** Gives undefined unless the object's provider is private. */
  async signedUrl(object: StoredObject): Promise<string | undefined> {
    const provider = this.#providerOf(object);
    if (!(await provider?.isPrivate?.())) return undefined;
    return (await provider?.getSignedUrl?.(object, configOf(this.#strapi).actionOptions.getSignedUrl))?.url;
  }

  #providerOf({ provider = this.providerName }: StoredObject): Provider | undefined {
    if (provider === this.providerName) return providerOf(this.#strapi);
    return provider === 'local' ? this.#local : undefined;
  }

  #require(object: StoredObject): Provider {
    const provider = this.#providerOf(object);
    if (provider) return provider;
    throw new errors.ValidationError(
      `"${object.name}" is with the provider "${object.provider}", which is not in use.`,
    );
  }
}

/** The provider is read on each use, since apps replace or wrap it. */
export const providerOf = (strapi: Core.Strapi): Provider =>
  Reflect.get(strapi.plugin('upload'), 'provider') as Provider;
