// Each option of Strapi's aws-s3 provider is either honoured or refused, so that none is silently without effect.
import { isRecord, z } from 'mortise-cms/internal';

const MEGABYTE = 1024 * 1024;

/** These parameters of PutObject may be set in `params` and in `actionOptions`. */
export const HEADERS = {
  ACL: 'x-amz-acl',
  CacheControl: 'cache-control',
  ContentDisposition: 'content-disposition',
  ContentLanguage: 'content-language',
  StorageClass: 'x-amz-storage-class',
  ServerSideEncryption: 'x-amz-server-side-encryption',
  SSEKMSKeyId: 'x-amz-server-side-encryption-aws-kms-key-id',
  BucketKeyEnabled: 'x-amz-server-side-encryption-bucket-key-enabled',
  Tagging: 'x-amz-tagging',
};

const text = z.string().min(1);
const count = z.coerce.number().int().min(1);
const off = z.literal(false, 'is not supported. Give the address in "endpoint" instead').optional();

const credentialsSchema = z.object({ accessKeyId: text, secretAccessKey: text, sessionToken: text.optional() });

export type Credentials = z.output<typeof credentialsSchema> & { expiration?: Date };
type CredentialsProvider = () => Credentials | Promise<Credentials>;

const putParams = {
  ...Object.fromEntries(Object.keys(HEADERS).map((name) => [name, z.union([text, z.boolean()]).optional()])),
  Metadata: z.record(z.string(), z.string()).optional(),
};

const providerConfigSchema = z.strictObject({
  checksumAlgorithm: z.enum(['CRC32', 'SHA1', 'SHA256']).optional(),
  preventOverwrite: z.boolean().default(false),
  // GLACIER and DEEP_ARCHIVE are left out, since their objects can be neither served nor copied.
  storageClass: z
    .enum(['STANDARD', 'REDUCED_REDUNDANCY', 'STANDARD_IA', 'ONEZONE_IA', 'INTELLIGENT_TIERING', 'GLACIER_IR'])
    .optional(),
  encryption: z
    .strictObject({ type: z.enum(['AES256', 'aws:kms', 'aws:kms:dsse']), kmsKeyId: text.optional() })
    .optional(),
  tags: z.record(z.string(), z.coerce.string()).optional(),
  multipart: z
    .strictObject({
      partSize: count
        .min(5 * MEGABYTE)
        .max(1024 * MEGABYTE)
        .default(8 * MEGABYTE),
      // Parts go up one at a time, which is within any queue size.
      queueSize: count.optional(),
      leavePartsOnError: z.boolean().default(false),
    })
    .prefault({}),
});

const optionsSchema = z.strictObject({
  baseUrl: text.optional(),
  rootPath: text.optional(),
  region: text,
  endpoint: text.optional(),
  forcePathStyle: z.boolean().default(false),
  credentials: z.union([z.custom<CredentialsProvider>((value) => typeof value === 'function'), credentialsSchema], {
    error: 'needs accessKeyId and secretAccessKey, here or in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY',
  }),
  maxAttempts: count.max(20).default(4),
  requestHandler: z
    .strictObject({ requestTimeout: count.default(10_000), connectionTimeout: count.optional() })
    .prefault({}),
  useAccelerateEndpoint: off,
  useDualstackEndpoint: off,
  useFipsEndpoint: off,
  params: z.strictObject({ ...putParams, Bucket: text, signedUrlExpires: count.max(604_800).default(900) }),
  providerConfig: providerConfigSchema.prefault({}),
  actionOptions: z.looseObject({
    uploadStream: z.strictObject(putParams).optional(),
    delete: z.strictObject({}).optional(),
    getSignedUrl: z.strictObject({}).optional(),
  }),
});

/** These tune the AWS SDK itself, or are left over from its version 2, and change nothing that is stored. */
const WITHOUT_EFFECT =
  /^(apiVersion|signatureVersion|s3ForcePathStyle|retryMode|logger|(request|response)Checksum\w+)$/;

export type S3Options = z.output<typeof optionsSchema> & {
  /** Every new object is sent with these, besides its type. */
  headers: Record<string, string>;
  isPrivate: boolean;
};

const recordOf = (value: unknown): Record<string, unknown> => (isRecord(value) ? value : {});

/** A variable that is not set arrives as undefined, null or empty text. */
function withoutUnset(given: Record<string, unknown>): Record<string, unknown> {
  const entries = Object.entries(given).filter(([, value]) => value != null && value !== '');
  return Object.fromEntries(entries.map(([key, value]) => [key, isRecord(value) ? withoutUnset(value) : value]));
}

/** Strapi's provider takes its options at the top and in `s3Options`, and the AWS SDK falls back on the environment. */
function gather({ s3Options, ...top }: Record<string, unknown>): Record<string, unknown> {
  const { accessKeyId, secretAccessKey, sessionToken, credentials, ...rest } = withoutUnset({
    ...top,
    ...recordOf(s3Options),
  });
  const env = withoutUnset({ ...process.env });
  const keys = withoutUnset({ accessKeyId, secretAccessKey, sessionToken, ...recordOf(credentials) });
  const keysOfEnv = {
    accessKeyId: env.AWS_ACCESS_KEY_ID,
    secretAccessKey: env.AWS_SECRET_ACCESS_KEY,
    sessionToken: env.AWS_SESSION_TOKEN,
  };
  return {
    region: env.AWS_REGION ?? env.AWS_DEFAULT_REGION ?? 'us-east-1',
    endpoint: env.AWS_ENDPOINT_URL_S3 ?? env.AWS_ENDPOINT_URL,
    credentials: typeof credentials === 'function' ? credentials : Object.keys(keys).length > 0 ? keys : keysOfEnv,
    ...Object.fromEntries(Object.entries(rest).filter(([key]) => !WITHOUT_EFFECT.test(key))),
  };
}

function headersOf(
  { storageClass, encryption, tags = {} }: S3Options['providerConfig'],
  params: Record<string, unknown>,
): Record<string, string> {
  const tagging = Object.entries(tags).map((pair) => pair.map(encodeURIComponent).join('='));
  const all: Record<string, unknown> = withoutUnset({
    StorageClass: storageClass,
    ServerSideEncryption: encryption?.type,
    SSEKMSKeyId: encryption?.kmsKeyId,
    Tagging: tagging.join('&'),
    ...params,
  });
  const named = Object.entries(HEADERS).flatMap(([name, header]) => (all[name] ? [[header, all[name]]] : []));
  const metadata = Object.entries(recordOf(all.Metadata)).map(([key, value]) => [`x-amz-meta-${key}`, value]);
  return Object.fromEntries([...named, ...metadata].map((pair) => pair.map(String))) as Record<string, string>;
}

export function parseS3Options(given: Record<string, unknown>, actionOptions: Record<string, unknown>): S3Options {
  const parsed = optionsSchema.safeParse({ ...gather(given), actionOptions: withoutUnset(actionOptions) });
  if (!parsed.success)
    throw new Error(
      `upload.config.providerOptions is invalid. ${z.prettifyError(parsed.error)}\nCorrect or remove that, or install ` +
        '@strapi/provider-upload-aws-s3 and set the provider to "aws-s3", which takes any option of the AWS SDK.',
    );
  // Buckets that refuse ACLs need the key to be there without a value, so this reads the options as they were given.
  const { ACL } = { ACL: 'public-read', ...recordOf(recordOf(given.s3Options).params ?? given.params) };
  const forUploads = { ACL, ...recordOf(actionOptions.uploadStream) };
  const headers = headersOf(parsed.data.providerConfig, { ...parsed.data.params, ...forUploads });
  return { ...parsed.data, headers, isPrivate: ACL === 'private' };
}
