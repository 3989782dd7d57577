// Where a person can see a wave, a host or a service: in the console if the config has its URL, else in Temporal's UI.
import type { Config } from './config/schema.js';
import { hostId, makeId, waveId } from './rules/ids.js';
import type { Notice } from './rules/notice.js';
import { clusterOf } from './temporal/cluster.js';

type Linkable = Pick<Config, 'temporal' | 'embedded' | 'console'>;

/** Each is undefined for a cluster whose UI has not been named. */
export interface Links {
  isConsole: boolean;
  /** With a run's ID, Temporal's UI opens on the wave's details. */
  wave(name: string, runId?: string): string | undefined;
  host(key: string): string | undefined;
  deploys(service: string): string | undefined;
  /** The console's first page, or Temporal's list of waves and deploys. */
  overview(): string | undefined;
}

/** What people have asked for, without the claims, visits and pages that carry it out. */
const OVERVIEW_QUERY =
  'WorkflowType IN ("wave","deploy") AND ExecutionStatus!="ContinuedAsNew" OR ' +
  'WorkflowType="needsPerson" AND CloseTime IS NULL';
const CLOUD_ADDRESS = /\.(tmprl\.cloud|api\.temporal\.io):\d+$/;

const withoutSlash = (url: string): string => url.replace(/\/+$/, '');

function workflowsPage({ temporal, embedded }: Linkable): string | undefined {
  const cluster = clusterOf({ temporal });
  if (!cluster) return `http://127.0.0.1:${embedded.uiPort}/namespaces/default/workflows`;
  const ui = cluster.ui ?? (CLOUD_ADDRESS.test(cluster.options.address) ? 'https://cloud.temporal.io' : undefined);
  return ui && `${withoutSlash(ui)}/namespaces/${encodeURIComponent(cluster.namespace)}/workflows`;
}

export function temporalLinks(config: Linkable): Links {
  const page = workflowsPage(config);
  const list = (query: string): string | undefined => page && `${page}?${new URLSearchParams({ query }).toString()}`;
  return {
    isConsole: false,
    wave: (name, runId) =>
      page &&
      `${page}/${encodeURIComponent(waveId(name))}${runId ? `/${encodeURIComponent(runId)}/user-metadata` : ''}`,
    // These two have a run for each stretch of work, and may have none at all.
    host: (key) => list(`WorkflowId = "${hostId(key)}"`),
    deploys: (service) => list(`WorkflowId STARTS_WITH "${makeId('deploy-run', service)}/"`),
    overview: () => list(OVERVIEW_QUERY),
  };
}

/**
 * Temporal's form for a new workflow. It names no type, since the UI would then fill in the input, the summary and the
 * search attributes of the latest wave, and the new one would run under that wave's summary.
 */
export function startFormLink(config: Linkable, taskQueue: string): string | undefined {
  const page = workflowsPage(config);
  return page && `${page}/start-workflow?taskQueue=${encodeURIComponent(taskQueue)}`;
}

function consoleLinks(url: string): Links {
  const page = (kind: string, name: string): string => `${withoutSlash(url)}/${kind}/${encodeURIComponent(name)}`;
  return {
    isConsole: true,
    wave: (name) => page('waves', name),
    host: (key) => page('hosts', key),
    deploys: (service) => page('deploys', service),
    overview: () => `${withoutSlash(url)}/`,
  };
}

export const linksOf = (config: Linkable): Links =>
  config.console?.url === undefined ? temporalLinks(config) : consoleLinks(config.console.url);

export function linkOfNotice(links: Links, { wave, runId, service, hosts = [] }: Notice): string | undefined {
  if (wave) return links.wave(wave, runId);
  if (service) return links.deploys(service);
  return hosts.length === 1 ? links.host(hosts[0] as string) : links.overview();
}
