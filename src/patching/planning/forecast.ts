// Adds to a plan what hangs on the worker's config and on other waves: times, safeguards and claims.
import { setImmediate } from 'node:timers/promises';
import type { Author } from '../../hosts/rules/facts.js';
import { firstThatFit } from '../../platform/rules/lists.js';
import { lookAtClaims } from '../claims/look-ahead.js';
import { type Forecast, gaveNoAnswer, type HostForecast } from '../rules/forecast.js';
import type { HostRecord } from '../rules/ledger.js';
import { rehearse, type Script } from '../rules/rehearsal.js';
import type { WaveRules } from '../rules/wave.js';
import type { Site } from '../site.js';
import type { SelectionNeeds } from './selection.js';

const PAGE_BYTES = 250_000;

function withSafeguards(site: Site, forecast: HostForecast): HostForecast {
  const { limits: binding, hooks } = site.safeguardsOf(forecast.host);
  const limits = binding.map(({ name, maxDown }) => {
    const { hosts = [], minUp } = site.config.limits[name] ?? {};
    return { name, maxDown, minUp, members: site.keysOf(hosts).size };
  });
  return { ...forecast, limits, hooks };
}

/** `claimed` has one entry for each record, in order. */
export async function forecastOn(
  site: Site,
  rules: WaveRules,
  records: readonly HostRecord[],
  claimed: readonly HostForecast[],
  now: number,
): Promise<Omit<Forecast, 'pages'> & { hosts: HostForecast[] }> {
  const guarded = claimed.map((it) => withSafeguards(site, it));
  const parts = records.map((record, place) => ({ record, forecast: guarded[place] as HostForecast }));
  // Thousands of hosts in many rings take seconds, and the worker must send its heartbeats meanwhile.
  const closures: Script['closures'] = (...question) => setImmediate(site.closures(...question));
  const script = { rules, hosts: parts, now, closures };
  const { timings, ringStarts, stop } = await rehearse(script, 'mended');
  const hasFaults = records.some((it) => gaveNoAnswer(it) || it.targets.some(({ unresolved }) => unresolved));
  const unlucky = hasFaults ? (await rehearse(script, 'unchanged')).stop : stop;
  const isSameStop = unlucky?.ring === stop?.ring && unlucky?.reason === stop?.reason;
  const hosts = guarded.map((it) => ({ ...it, ...timings.get(it.host) }));
  return { hosts, ringStarts, stop, risk: isSameStop ? undefined : unlucky };
}

export async function forecastPlan(
  needs: SelectionNeeds,
  owner: Author,
  rules: WaveRules,
  planPages: readonly string[],
): Promise<Forecast> {
  const records = await needs.pages.records(planPages);
  const claimed = await lookAtClaims(needs, rules, records);
  const { hosts, ...forecast } = await forecastOn(needs.site.fresh(), rules, records, claimed, Date.now());
  const pages: string[] = [];
  for (let rest = hosts; rest.length > 0;) {
    const fitting = firstThatFit(rest, PAGE_BYTES);
    pages.push(await needs.pages.write(owner, fitting));
    rest = rest.slice(fitting.length);
  }
  return { ...forecast, pages };
}
