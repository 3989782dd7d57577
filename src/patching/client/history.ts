// Waves and hosts as far back as the records go. Temporal answers for what it still has, since that needs no database.
import { messageOf, WavelockError } from '../../platform/rules/errors.js';
import { requireWorker } from '../../platform/temporal/connection.js';
import { lookUp, lookUpIfKept, type RecordsClient } from '../../records/client.js';
import { reportOf, withRollbacks } from '../report/build.js';
import type { WaveReport } from '../report/documents.js';
import { asReported, startOfLatestAttempt } from '../rules/attempts.js';
import {
  type HostHistory,
  hostHistoryQuestion,
  undoneQuestion,
  type WaveList,
  waveListQuestion,
  waveQuestion,
} from '../rules/audit.js';
import { unpackPage } from '../rules/ledger-page.js';
import type { WaveHeadline } from '../rules/snapshot.js';
import { mayBeUndone, type Undone } from '../rules/undone.js';
import type { Waves } from './waves.js';

/** These commands have an answer without the records, so they do not wait long for a worker or a database. */
const LIST_WITHIN_MS = 20_000;
const SECOND_OPINION_WITHIN_MS = 5000;

const recordsOf = ({ site, taskQueue }: Waves): RecordsClient => ({ client: site.client, taskQueue });

export async function hostHistory(waves: Waves, host: string, since: number): Promise<HostHistory> {
  const records = recordsOf(waves);
  await requireWorker(records.client, records.taskQueue);
  return lookUp(records, hostHistoryQuestion, { host, since });
}

const startsOf = ({ wave, startedAt, attempts = [] }: WaveHeadline): string[] =>
  [startedAt, ...attempts.map((it) => it.startedAt)].map((at) => `${wave} ${at}`);

export async function listAllWaves(waves: Waves, since: number): Promise<WaveList> {
  const [live, answer] = await Promise.all([
    waves.list(new Date(since)),
    lookUpIfKept(recordsOf(waves), waveListQuestion, { since }, LIST_WITHIN_MS).catch((error: unknown) => ({
      waves: [],
      warnings: [`Waves that Temporal has forgotten are missing from this list. ${messageOf(error)}`],
    })),
  ]);
  const { waves: recorded, warnings = [] }: WaveList = answer ?? { waves: [] };
  const endOf = ({ wave, finishedAt }: WaveHeadline): string => `${wave} ${finishedAt}`;
  const undone = new Set(recorded.filter(({ compliant }) => !compliant).map(endOf));
  for (const it of live) it.compliant &&= !undone.has(endOf(it));
  const known = new Set(live.flatMap(startsOf));
  const forgotten = recorded.filter((it) => !startsOf(it).some((start) => known.has(start))).map(asReported);
  const all = [...live, ...forgotten].sort((a, b) => b.startedAt.localeCompare(a.startedAt));
  return { waves: all, ...(warnings.length > 0 && { warnings }) };
}

/** `missing` is what Temporal said. It is thrown unless it is `NotFound` and the records have the wave. */
async function fromRecords(waves: Waves, name: string, missing: unknown): Promise<WaveReport> {
  if (!(missing instanceof WavelockError) || missing.type !== 'NotFound') throw missing;
  const recorded = await lookUpIfKept(recordsOf(waves), waveQuestion, { wave: name }).catch((error: unknown) => {
    const { type } = error as Partial<WavelockError>;
    if (type === 'InvalidInput') throw missing;
    if (type !== 'NoWorker') throw error;
    throw new WavelockError('NotFound', `${missing.message} The records were not searched, since no worker answers.`);
  });
  if (!recorded) throw missing;
  const { snapshot, pages, rolledBack } = recorded;
  return withRollbacks(reportOf({ snapshot, hosts: pages.flatMap(unpackPage) }), rolledBack);
}

/** Temporal forgets a rollback before its wave if someone deletes it, or has shortened the retention between them. */
async function undoneByRecords(waves: Waves, headline: WaveHeadline): Promise<Undone[]> {
  if (!headline.compliant || !mayBeUndone(headline)) return [];
  const question = { wave: headline.wave, startedAt: startOfLatestAttempt(headline) };
  const asking = lookUpIfKept(recordsOf(waves), undoneQuestion, question, SECOND_OPINION_WITHIN_MS);
  return (await asking.catch(() => undefined)) ?? [];
}

/** `form` is how a wave is read that Temporal has. */
export async function reportOfAnyAge(
  waves: Waves,
  name: string,
  form: 'report' | 'status' | 'brief',
): Promise<WaveReport> {
  // The records are asked while a large wave's hosts are read, since each takes a while.
  let secondOpinion: Promise<Undone[]> | undefined;
  const askEarly = (headline: WaveHeadline): void => void (secondOpinion = undoneByRecords(waves, headline));
  let report: WaveReport;
  try {
    report = await (form === 'brief' ? waves.brief(name, askEarly) : waves[form](name));
  } catch (error) {
    return fromRecords(waves, name, error);
  }
  const undone = await (secondOpinion ?? undoneByRecords(waves, report));
  return report.compliant ? withRollbacks(report, undone) : report;
}

/** Only a wave that has ended compliant is read in full, since a rollback may have undone it. */
export async function headlineOfAnyAge(waves: Waves, name: string): Promise<WaveHeadline> {
  let headline: WaveHeadline;
  try {
    headline = await waves.snapshot(name);
  } catch (error) {
    return fromRecords(waves, name, error);
  }
  if (!headline.compliant || !mayBeUndone(headline)) return headline;
  const { compliant, warnings } = await reportOfAnyAge(waves, name, 'report');
  return { ...headline, compliant, warnings };
}
