export interface Locale {
  id: number;
  code: string;
  name: string;
  isDefault: boolean;
}

export interface Webhook {
  id: string;
  name: string;
  /** Paths and headers often hold secrets, so an admin who may not change webhooks gets neither. */
  url: string;
  headers: Record<string, string>;
  events: string[];
  contentTypeEvents: Record<string, string[]>;
  isEnabled: boolean;
  waiting: number;
  failed: number;
  lastError: string | null;
}

export interface Webhooks {
  webhooks: Webhook[];
  events: string[];
}
