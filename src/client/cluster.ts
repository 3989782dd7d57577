// Decides which Temporal server a config means.
import { type ClientConnectConfig, loadClientConnectConfig } from '@temporalio/envconfig';
import type { Config } from '../config/schema.js';
import { messageOf, WavelockError } from '../model/errors.js';

export interface Cluster {
  options: Pick<ClientConnectConfig['connectionOptions'], 'tls' | 'apiKey' | 'metadata'> & { address: string };
  namespace: string;
}

export function embeddedCluster({ port }: { port: number }): Cluster {
  return { options: { address: `127.0.0.1:${port}` }, namespace: 'default' };
}

/** Undefined means the embedded server. The config outranks Temporal's variables, which outrank its profiles. */
export function clusterOf({ temporal }: Pick<Config, 'temporal'>): Cluster | undefined {
  let loaded: ClientConnectConfig;
  try {
    loaded = loadClientConnectConfig({ profile: temporal?.profile });
  } catch (error) {
    throw new WavelockError('InvalidConfig', `Temporal's settings cannot be read: ${messageOf(error)}. Correct them.`);
  }
  const address = temporal?.address ?? loaded.connectionOptions.address;
  if (!address && !temporal && !process.env.TEMPORAL_PROFILE) return undefined;
  const { tls, apiKey, metadata } = loaded.connectionOptions;
  return {
    options: { address: address || '127.0.0.1:7233', tls, apiKey, metadata },
    namespace: temporal?.namespace ?? loaded.namespace ?? 'default',
  };
}
