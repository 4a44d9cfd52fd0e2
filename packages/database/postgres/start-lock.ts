import type { Release } from '../driver.ts';
import { setConfig, type Connector } from './connector.ts';

const HEARTBEAT_MS = 10_000;
/** Frees the lock of a machine that vanished without closing its connection. */
const SILENCE_MS = 120_000;
const TRY_LOCK = `select pg_try_advisory_xact_lock(hashtextextended(concat('mortise:start:', current_schema()), 0)) as taken`;

/**
 * The lock belongs to an empty transaction on a connection of its own. A pooler keeps a transaction on one backend,
 * and a holder that is killed loses its connection, and the lock with it.
 */
export async function tryStartLock(connector: Connector): Promise<Release | undefined> {
  const client = await connector.connect();
  const heartbeat = setInterval(() => void client.query('select 1').catch(() => {}), HEARTBEAT_MS).unref();
  const release = async (): Promise<void> => {
    clearInterval(heartbeat);
    await client.query('rollback').catch(() => {});
    await client.end();
  };
  try {
    const settings = { idle_in_transaction_session_timeout: SILENCE_MS, search_path: connector.localSearchPath };
    await client.query(`begin; ${setConfig(settings, true).sql}`);
    if ((await client.query<{ taken: boolean }>(TRY_LOCK)).rows[0]?.taken) return release;
  } catch (error) {
    clearInterval(heartbeat);
    await client.end();
    throw error;
  }
  await release();
  return undefined;
}
