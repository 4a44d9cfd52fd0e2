export interface Attribute {
  type: string;
  required?: boolean;
  /** `visible` is a JSON Logic rule over the values beside the field. While it is false, the field may be incomplete. */
  conditions?: { visible?: unknown };
  unique?: boolean;
  private?: boolean;
  /** Only the app's own code can read it, as a property that is not enumerable, and no revision keeps it. */
  secret?: boolean;
  /** This sets the cost of a password's hash. */
  encryption?: { rounds?: number | string };
  searchable?: boolean;
  default?: unknown;
  min?: number | string;
  max?: number | string;
  minLength?: number;
  maxLength?: number;
  regex?: string;
  enum?: string[];
  targetField?: string;
  options?: Record<string, unknown>;
  relation?: string;
  target?: string;
  inversedBy?: string;
  mappedBy?: string;
  /** On a `morphOne` or `morphMany`, this names the target's polymorphic relation that holds the links. */
  morphBy?: string;
  multiple?: boolean;
  allowedTypes?: string[];
  component?: string;
  components?: string[];
  repeatable?: boolean;
  customField?: string;
  /** The attribute's former name, whose data it takes over. */
  renamedFrom?: string;
  /** A permission action that an admin or their token needs, besides create or update, to change this field. */
  writePermission?: string;
  description?: string;
  pluginOptions?: { i18n?: { localized?: boolean } };
}

export interface Schema {
  uid: string;
  kind?: string;
  collectionName?: string;
  info?: { singularName?: string; pluralName?: string; displayName?: string; description?: string };
  options?: { draftAndPublish?: boolean; populateCreatorFields?: boolean; privateAttributes?: string[] };
  pluginOptions?: { i18n?: { localized?: boolean }; [plugin: string]: unknown };
  attributes: Record<string, Attribute>;
  indexes?: { columns: string[]; type?: string | null }[];
  renamedFrom?: string;
}

/** A type whose rows another part of Mortise keeps. It can be read and linked to, but not written. */
export interface ExternalType {
  schema: Schema;
  /** A SELECT with the columns that the type's table would have. */
  rows: string;
  /** A SELECT with the columns of `mortise_links`, if the type has relations. */
  links?: string;
  /** The permission that lets an admin read it. */
  readAction: string;
}

export interface SchemaSet {
  external?: readonly ExternalType[];
  contentTypes: readonly Schema[];
  components: readonly Schema[];
  /** Names that the Content API hides on every type. */
  privateAttributes?: readonly string[];
  fileOf?(uid: string): string | undefined;
}
