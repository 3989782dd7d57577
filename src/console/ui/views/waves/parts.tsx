// What several views of waves and plans show alike.
import type { VNode } from 'preact';
import { outcomeCounts } from '../../../../patching/report/page/verdict.js';
import { withClockTimes } from '../../../../patching/report/phrases.js';
import { ageOf, figure, type Label, plural } from '../../../../patching/report/words.js';
import type { ActiveHost } from '../../../../patching/rules/active.js';
import type { WaveHeadline } from '../../../../patching/rules/snapshot.js';
import { describeWait, type Wait } from '../../../../patching/rules/waits.js';
import type { Entry, PackageCount, Ring } from '../../../documents.js';
import { PATHS } from '../../address.js';
import { Choice, Table } from '../../parts/table.js';
import { Chips, HostLinks, Log } from '../../parts/text.js';

export const STALLED: Label = { text: 'Stalled', tone: 'bad' };

export const STOPPING: Label = { text: 'Stopping', tone: 'warn' };

/** It was aborted or has failed, and only waits for the hosts that have started. */
export const isStopping = ({ reason, finishedAt }: Pick<WaveHeadline, 'reason' | 'finishedAt'>): boolean =>
  reason !== undefined && finishedAt === undefined;

const GATES: Readonly<Record<NonNullable<Ring['gate']>, Label>> = {
  ahead: { text: 'Needs approval', tone: 'quiet' },
  waiting: { text: 'Awaiting approval', tone: 'warn' },
  approved: { text: 'Approved', tone: 'good' },
};

/** The wave's own words for what waits for a person name terminal commands. */
export function waitText(wait: Wait, ring?: number): string {
  if (wait.kind === 'gate') return `${ring ? `Ring ${ring}` : 'A ring'} waits for an approval.`;
  if (wait.kind === 'approval') return `The plan waits for an approval by ${wait.holder}.`;
  if (wait.kind === 'pause') return `Paused${wait.holder ? ` by ${wait.holder}` : ''}.`;
  return `${withClockTimes(describeWait({ ...wait, since: undefined }))}.`;
}

export const activeText = ({ step, since, detail }: Pick<ActiveHost, 'step' | 'since' | 'detail'>): string =>
  `${step} for ${ageOf(since, new Date().toISOString())}${detail ? `. ${withClockTimes(detail)}` : ''}`;

type Counted = Pick<WaveHeadline, 'totals' | 'rollbackOf'>;

export const countsText = (counts: ReturnType<typeof outcomeCounts>): string =>
  counts.map(({ count, text }) => `${figure(count)} ${text.toLowerCase()}`).join(', ');

export function OutcomeBar(wave: Counted): VNode {
  // It fills from the left.
  const counts = outcomeCounts(wave).sort((a, b) => Number(a.outcome === 'pending') - Number(b.outcome === 'pending'));
  const words = countsText(counts) || 'No targets';
  return (
    <div class="bar" role="img" aria-label={words} title={words}>
      {counts.map(({ tone, count }) => (
        <i class={tone} style={{ flexGrow: count }} />
      ))}
    </div>
  );
}

/** Each figure leads to its hosts. */
export function OutcomeTotals({ wave, ring, ...counted }: Counted & { wave: string; ring?: number }): VNode {
  return (
    <ul class="totals">
      {outcomeCounts(counted).map(({ outcome, tone, text, count }) => (
        <li key={outcome} class={tone}>
          <a href={`${PATHS.wave(wave, { show: outcome, ring })}#hosts`}>
            <b>{figure(count)}</b> {text}
          </a>
        </li>
      ))}
    </ul>
  );
}

export const RingTable = (props: { rings: readonly Ring[]; wave: string; rollbackOf?: string }): VNode => (
  <Table
    rows={props.rings}
    columns={{
      Ring: ({ ring }) => <a href={`${PATHS.wave(props.wave, { ring })}#hosts`}>Ring {ring}</a>,
      Gate: ({ gate }) => gate && <Chips labels={[GATES[gate]]} />,
      'Hosts done': ({ hosts, hostsDone }) => `${figure(hostsDone)} of ${figure(hosts)}`,
      Progress: ({ totals }) => <OutcomeBar totals={totals} rollbackOf={props.rollbackOf} />,
      Result: ({ totals, ring }) => (
        <OutcomeTotals totals={totals} ring={ring} wave={props.wave} rollbackOf={props.rollbackOf} />
      ),
    }}
  />
);

export const Entries = ({ entries }: { entries: readonly Entry[] }): VNode => (
  <>
    {entries.map((entry) => (
      <article>
        <h3>
          <Chips labels={entry.labels} />
          <HostLinks {...entry} />
        </h3>
        {entry.text && <p>{withClockTimes(entry.text)}</p>}
        {entry.logTail && <Log text={entry.logTail} />}
      </article>
    ))}
  </>
);

const PACKAGES_IN_VIEW = 5;

/** A long list would push what follows it out of sight, so its rest is folded. */
export function Packages({ packages, more = 0 }: { packages: readonly PackageCount[]; more?: number }): VNode {
  const table = (rows: readonly PackageCount[]): VNode => (
    <Table
      rows={rows}
      columns={{
        Package: ({ name }) => name,
        // The server gives only the first few.
        From: ({ from }) => (from.length > 2 ? `${from[0]} and others` : from.join(', ')),
        To: ({ to }) => to,
        Hosts: ({ hosts }) => figure(hosts),
      }}
    />
  );
  const rest = packages.slice(PACKAGES_IN_VIEW);
  return (
    <div class="packages">
      {table(packages.slice(0, PACKAGES_IN_VIEW))}
      {rest.length + more > 0 && (
        <details>
          <summary>{plural(rest.length + more, 'more package version')}</summary>
          {table(rest)}
          {more > 0 && <p class="note">And {plural(more, 'rarer version')}. Open a host for its whole list.</p>}
        </details>
      )}
    </div>
  );
}

export function RingChoice({ rings }: { rings: number }): VNode | null {
  const options = Array.from({ length: rings }, (_, place) => [`${place + 1}`, `Ring ${place + 1}`] as const);
  return rings > 1 ? <Choice label="Ring" name="ring" options={[['', 'Every ring'], ...options]} /> : null;
}
