import type { Core } from 'mortise-cms/internal';
import { findProviderPackage } from '../../../shared/provider-package.ts';
import { configOf } from '../config.ts';
import { localProvider } from './local-provider.ts';
import type { Provider } from './provider.ts';

interface ProviderPackage {
  init?(options: unknown): Provider | Promise<Provider>;
}

export async function loadProvider(strapi: Core.Strapi): Promise<Provider> {
  const { provider: name, providerOptions, actionOptions } = configOf(strapi);
  if (name === 'local') return localProvider(strapi.dirs.static.public);
  const file = name === 's3' ? undefined : findProviderPackage(strapi, 'upload', name);
  if (!file && (name === 's3' || name === 'aws-s3'))
    return (await import('./s3-provider.ts')).s3Provider(providerOptions, actionOptions);
  if (!file)
    throw new Error(`The upload provider "${name}" of config/plugins is not installed. Add its package to the app.`);
  const provider = await ((await strapi.importFile(file)) as ProviderPackage).init?.(providerOptions);
  if (!provider?.delete || !(provider.uploadStream ?? provider.upload))
    throw new Error(
      `The upload provider "${name}" needs an init() that returns delete(), and uploadStream() or upload().`,
    );
  return provider;
}
