// Inspecting a host and installing on it, for all participants of a visit in one call.
import type { Finding, InstallItem, InstallResult, PatchRequest, Probe } from '../../hosts/rules/facts.js';
import type { HostClient } from '../../hosts/types.js';
import type { Reloading } from '../../platform/files/reloading.js';
import type { Pages } from '../client/pages.js';
import type { TargetRecord } from '../rules/ledger.js';
import { frozenVersions, installRecord, requestFor, withFrozenVersions } from '../rules/targets.js';
import {
  CALENDAR_CLOSED,
  type Inspection,
  type InstallEnd,
  type ParticipantWork,
  type TargetFinding,
} from '../rules/visit.js';
import type { Site } from '../site.js';
import { type OwnWork, ownWorkOn } from './own-work.js';
import { REJOIN_MS } from './patience.js';
import { recheckQuestions, rechecksFrom } from './recheck.js';

/** A target as the plan has it, and as the host is told it. */
interface PlannedItem {
  plan: TargetRecord;
  item: InstallItem;
}

export async function itemsOf(pages: Pages, work: ParticipantWork): Promise<PlannedItem[]> {
  const { wave, chain, onSuperseded, reboot, commands, exclude } = work.terms;
  return (await pages.planned(work)).map((stored) => {
    const plan = { ...stored, ...work.resolved?.[stored.patch] };
    const request = { ...requestFor(plan.patch, commands, plan.planned), frozenAt: plan.frozenAt, exclude };
    const key = plan.key ?? plan.patch;
    const rebootAfter = reboot === 'after-install';
    return { plan, item: { ...request, key, wave, chain, onSuperseded, rebootAfter, refreshedAt: work.refreshedAt } };
  });
}

/** Pairs the host's one list of answers with the participants' lists of questions. */
export function withAnswers<Question, Answer>(
  lists: readonly Question[][],
  answers: readonly Answer[],
): (Question & { answer: Answer })[][] {
  let next = 0;
  return lists.map((list) => list.map((planned) => ({ ...planned, answer: answers[next++] as Answer })));
}

export async function inspectHost(
  probe: (questions: PatchRequest[]) => Promise<Probe>,
  ownWork: OwnWork,
  pages: Pages,
  works: readonly ParticipantWork[],
): Promise<Inspection> {
  const lists = await Promise.all(works.map((work) => itemsOf(pages, work)));
  const questions = lists.flat().map(({ item: { patch, packages, frozenAt, onSuperseded, exclude } }) => ({
    patch,
    packages,
    frozenAt,
    onSuperseded,
    exclude,
  }));
  const earlier = await Promise.all(works.map((work) => recheckQuestions(pages, work)));
  const { facts, findings, refreshedAt } = await probe([
    ...questions,
    ...earlier.flat().map(({ question }) => question),
  ]);
  const rechecks = withAnswers(earlier, findings.slice(questions.length)).map(rechecksFrom);

  const findingOf = async (
    { plan, item, answer }: PlannedItem & { answer: Finding },
    { planPages = [], recheck }: ParticipantWork,
  ): Promise<TargetFinding> => {
    // A recheck comes after the visit's own install, whose result is known.
    const installed = answer.state === 'present' && !recheck ? await ownWork(item) : undefined;
    const { packages, ...finding } = { ...answer, patch: plan.patch, installed };
    // The plan has the list, so the history is spared a copy.
    if (!plan.unresolved || !packages) return finding;
    const isPinned = item.patch.kind === 'package' && item.patch.version !== undefined;
    if (isPinned) return { ...finding, packages };
    // A version that was frozen for another patch need not have this one's fix.
    const own = item.patch.kind === 'cve' || item.patch.kind === 'advisory' ? plan.patch : undefined;
    return withFrozenVersions({ ...finding, packages }, frozenVersions(await pages.records(planPages), facts.os, own));
  };
  const byParticipant: TargetFinding[][] = [];
  for (const [place, list] of withAnswers(lists, findings).entries()) {
    const own: TargetFinding[] = [];
    for (const answered of list) own.push(await findingOf(answered, works[place] as ParticipantWork));
    byParticipant.push(own);
  }
  return { kind: 'read', facts, findings: byParticipant, rechecks, refreshedAt };
}

const LOG_TAILS_KEPT = 5;

/** The targets of one job share its log, and hundreds of copies would outgrow a payload. */
function withFewLogTails(results: readonly TargetRecord[]): TargetRecord[] {
  const copies = new Set(results.filter(({ logTail }) => logTail).slice(LOG_TAILS_KEPT));
  return results.map((result) => (copies.has(result) ? { ...result, logTail: undefined } : result));
}

/** Starts the job `job`, or rejoins it. */
export async function installOnHost(
  host: HostClient,
  pages: Pages,
  site: Reloading<Site>,
  job: string,
  works: readonly ParticipantWork[],
): Promise<InstallEnd> {
  // A worker outage can put hours between the admission and this moment. A job that has begun is always rejoined.
  if (!works.every((work) => site.current().isOpenFor(work.host, work.terms, Date.now()))) {
    const hasBegun = (await host.journal()).entries.some((entry) => entry.job === job);
    if (!hasBegun) return { kind: CALENDAR_CLOSED };
  }
  const lists = await Promise.all(works.map((work) => itemsOf(pages, work)));
  const items = lists.flat().map(({ item }) => item);
  const report = await host.install(job, items);
  const ownWork = ownWorkOn(host);
  const answers = await Promise.all(
    report.results.map(async (result, place): Promise<InstallResult> => {
      const packages = result.outcome === 'already-installed' ? await ownWork(items[place] as InstallItem) : undefined;
      return packages ? { ...result, outcome: 'installed', packages, attempted: true } : result;
    }),
  );
  const results = withAnswers(lists, answers).map((list, place) =>
    list.map(({ plan, answer }) => installRecord(plan, works[place]?.resolved?.[plan.patch], answer)),
  );
  return { kind: 'ran', facts: report.facts, results: results.map(withFewLogTails) };
}

/** How long a host that has dropped out of an install is waited for. */
export function rejoinTime(works: readonly Pick<ParticipantWork, 'terms'>[]): number {
  return Math.max(REJOIN_MS, ...works.map(({ terms }) => terms.rebootTimeout));
}
