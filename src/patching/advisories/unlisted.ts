// A frozen list has the packages that lacked the fix at plan time. One that was added or taken back since has the flaw
// too, and apt cannot know that. So a list that is met is held against the feeds once more. That only ever makes a
// result worse, and changes nothing of what is installed.
import { needsFeeds } from '../../hosts/protocol/drivers.js';
import type { InstallItem, InstallReport, InstallResult, PatchRequest, Probe } from '../../hosts/rules/facts.js';
import { withoutArchitecture } from '../../hosts/rules/patch.js';
import type { HostClient } from '../../hosts/types.js';
import { atMost } from '../../platform/at-most.js';
import { some } from '../../platform/rules/text.js';
import { isInPlace } from '../rules/outcomes.js';
import { assess } from './assess.js';
import type { ReadSubject } from './subject.js';

/** The host may be out of service, and a database that hangs must not keep it there. */
const LOOK_UP_MS = 10_000;

const isFrozen = ({ patch, packages }: PatchRequest): boolean =>
  (patch.kind === 'cve' || patch.kind === 'advisory') && packages !== undefined;

/** Undefined if no package outside the list lacks the fix, or if the feeds cannot say. */
async function whyUnmet(request: PatchRequest, probe: Probe, readSubject: ReadSubject): Promise<string | undefined> {
  const { packages, kernel } = probe.contents ?? {};
  if (!packages || !isFrozen(request)) return undefined;
  const reading = readSubject(request.patch.name).catch(() => undefined);
  const subject = await atMost(LOOK_UP_MS, reading);
  if (!subject) return undefined;
  const listed = new Set(request.packages?.map(({ name }) => withoutArchitecture(name)));
  // A kernel changes its name with its fix, and the host's reboot state speaks for it.
  const names = assess(subject.on(probe.facts.os), packages, kernel)
    .lacking.filter(({ name, isKernel }) => !isKernel && !listed.has(withoutArchitecture(name)))
    .map(({ name }) => name);
  return names.length > 0
    ? `The fix is still missing from ${some(names)}, which the plan does not have. Plan again.`
    : undefined;
}

const withContents = (request: PatchRequest): PatchRequest =>
  isFrozen(request) ? { ...request, asksContents: true } : request;

export async function probeBeyondLists(
  host: Pick<HostClient, 'probe'>,
  requests: readonly PatchRequest[],
  readSubject: ReadSubject,
): Promise<Probe> {
  const probe = await host.probe(requests.map(withContents));
  const findings = [...probe.findings];
  for (const [place, finding] of probe.findings.entries()) {
    const detail = finding.state === 'present' && (await whyUnmet(requests[place] as PatchRequest, probe, readSubject));
    if (detail) findings[place] = { ...finding, state: 'deferred', detail };
  }
  return { ...probe, findings };
}

export async function installAndLookBeyondLists(
  host: Pick<HostClient, 'probe' | 'install'>,
  job: string,
  items: readonly InstallItem[],
  readSubject: ReadSubject,
): Promise<InstallReport> {
  const report = await host.install(job, items);
  const results = [...report.results];
  const met = items.filter((item, place) => isFrozen(item) && isInPlace((results[place] as InstallResult).outcome));
  if (!needsFeeds(report.facts.driver) || met.length === 0) return report;
  const probe = await host.probe(met.map(withContents));
  for (const [place, result] of report.results.entries()) {
    const detail = isInPlace(result.outcome) && (await whyUnmet(items[place] as InstallItem, probe, readSubject));
    if (detail) results[place] = { ...result, outcome: 'deferred', detail };
  }
  return { ...report, results };
}
