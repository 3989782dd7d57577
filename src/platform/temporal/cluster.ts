// Decides which Temporal server a config means.
import { type ClientConnectConfig, loadClientConfigProfile, toClientOptions } from '@temporalio/envconfig';
import type { Config } from '../config/schema.js';
import { messageOf, WavelockError } from '../rules/errors.js';

export interface Cluster {
  options: Pick<ClientConnectConfig['connectionOptions'], 'tls' | 'apiKey' | 'metadata'> & { address: string };
  namespace: string;
  /** Where people open its UI. */
  ui?: string;
}

export function embeddedCluster({ port }: { port: number }): Cluster {
  return { options: { address: `127.0.0.1:${port}` }, namespace: 'default' };
}

function loadSettings(name: string | undefined): ClientConnectConfig {
  // CI systems and compose pass an unset variable as an empty one, and an empty API key would turn TLS on.
  const set = Object.entries(process.env).flatMap(([key, value]) => (value ? [[key, value] as const] : []));
  try {
    const profile = loadClientConfigProfile({ profile: name, overrideEnvVars: Object.fromEntries(set) });
    // The SDK would connect without either.
    if (!profile.tls?.clientCert !== !profile.tls?.clientKey) {
      throw new Error('mutual TLS needs both a client certificate and its key');
    }
    return toClientOptions(profile);
  } catch (error) {
    // The TOML parser goes on to quote the file, which can hold an API key.
    const [cause] = messageOf(error).split('\n');
    const remedy = "Correct the TEMPORAL_ variables, or the profile in Temporal's temporal.toml.";
    throw new WavelockError('InvalidConfig', `Temporal's settings cannot be used: ${cause}. ${remedy}`);
  }
}

function uiFromVariable(): string | undefined {
  const ui = process.env.WAVELOCK_TEMPORAL_UI || undefined;
  if (ui === undefined || /^https?:$/.test(URL.parse(ui)?.protocol ?? '')) return ui;
  throw new WavelockError(
    'InvalidConfig',
    'WAVELOCK_TEMPORAL_UI must be an http or https URL. Correct it, or unset it.',
  );
}

/** Undefined means the embedded server. The config outranks Temporal's variables, which outrank its profiles. */
export function clusterOf({ temporal }: Pick<Config, 'temporal'>): Cluster | undefined {
  const loaded = loadSettings(temporal?.profile);
  const address = temporal?.address ?? loaded.connectionOptions.address;
  if (!address && !temporal && !process.env.TEMPORAL_PROFILE) return undefined;
  const { tls, apiKey, metadata } = loaded.connectionOptions;
  return {
    options: { address: address || '127.0.0.1:7233', tls, apiKey, metadata },
    namespace: temporal?.namespace ?? loaded.namespace ?? 'default',
    ui: temporal?.ui ?? uiFromVariable(),
  };
}
