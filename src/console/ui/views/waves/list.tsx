import type { ComponentChildren, VNode } from 'preact';
import { outcomeCounts, STATUS_LABELS } from '../../../../patching/report/page/verdict.js';
import { markedName } from '../../../../patching/report/phrases.js';
import { type Label, plural } from '../../../../patching/report/words.js';
import { isMet } from '../../../../patching/rules/outcomes.js';
import type { WaveFilter, WaveRow } from '../../../documents.js';
import { currentSearch, numberIn, PATHS } from '../../address.js';
import { useAnswer } from '../../api.js';
import { ForOperators } from '../../parts/action.js';
import { Loaded } from '../../parts/loaded.js';
import { Choice, Filter, Pager, SearchBox, Table } from '../../parts/table.js';
import { Age, Chips, Heading, Warnings, WaveLink } from '../../parts/text.js';
import { activeText, countsText, isStopping, OutcomeBar, STALLED, STOPPING, waitText } from './parts.js';

const EVERY_MS = 4000;

export const WAVE_FILTERS: Readonly<Record<WaveFilter, string>> = {
  open: 'Open',
  gate: 'Awaiting approval',
  paused: 'Paused',
  stalled: 'Stalled',
  failed: 'Failed',
  succeeded: 'Succeeded',
  aborted: 'Aborted',
};

const PERIODS = [
  ['7', 'Last 7 days'],
  ['30', 'Last 30 days'],
  ['', 'Last 90 days'],
  ['365', 'Last year'],
] as const;

/** A link may name another period, as that of the failures in Now does. */
function periodsWith(days: number | undefined): readonly (readonly [string, string])[] {
  if (days === undefined || PERIODS.some(([value]) => value === String(days))) return PERIODS;
  return [...PERIODS, [String(days), `Last ${plural(days, 'day')}`]];
}

function labelsOf(row: WaveRow): (Label | false)[] {
  const { status, compliant, stalled, rollbackOf } = row;
  const shortfall = rollbackOf === undefined ? 'Not compliant' : 'Not complete';
  return [
    isStopping(row) ? STOPPING : STATUS_LABELS[status],
    stalled.length > 0 && STALLED,
    status === 'succeeded' && !compliant && { text: shortfall, tone: 'warn' },
  ];
}

function noteOn(row: WaveRow): string | false {
  const { reason, ring, rings, finishedAt, compliant } = row;
  const [stalled] = row.stalled;
  const [wait] = row.waiting;
  if (stalled) return `${stalled.host}: ${activeText(stalled)}`;
  if (wait) return waitText(wait, ring);
  if (reason) return `Stopped, since ${reason}.`;
  if (finishedAt) return !compliant && countsText(outcomeCounts(row).filter(({ outcome }) => !isMet(outcome)));
  return rings > 1 && `Ring ${ring} of ${rings}`;
}

export const WaveTable = ({ rows, empty }: { rows: readonly WaveRow[]; empty?: ComponentChildren }): VNode => (
  <Table
    rows={rows}
    keyOf={({ wave }) => wave}
    empty={empty}
    columns={{
      Wave: ({ wave }) => <WaveLink name={wave} />,
      Status: (row) => <Chips labels={labelsOf(row)} />,
      Patches: (row) => <OutcomeBar {...row} />,
      Ticket: ({ ticket }) => ticket,
      By: ({ requestedBy: by, unprovenNames }) => by && markedName({ by, proven: !unprovenNames?.includes(by) }),
      Started: ({ startedAt }) => <Age of={startedAt} />,
      Note: noteOn,
    }}
  />
);

export const StartLink = (): VNode => (
  <ForOperators to="start a wave">
    <a class="button primary" href={PATHS.start()}>
      Start a wave
    </a>
  </ForOperators>
);

export function WaveList(): VNode {
  const search = currentSearch<WaveFilter>();
  const days = numberIn('days');
  const reading = useAnswer('waves', {}, { ...search, days }, EVERY_MS);
  return (
    <>
      <Heading title="Waves">
        <StartLink />
      </Heading>
      <div class="controls">
        <SearchBox label="Name, ticket or requester" />
        <Filter all="All waves" texts={WAVE_FILTERS} counts={reading.data?.counts} />
        <Choice label="Period" name="days" options={periodsWith(days)} />
        <Pager of={reading.data} />
      </div>
      <Loaded reading={reading} what="the waves">
        {({ rows, warnings }) => (
          <>
            <Warnings texts={warnings} />
            <WaveTable rows={rows} empty={search.q || search.show ? 'No wave matches.' : 'No wave ran in that time.'} />
          </>
        )}
      </Loaded>
    </>
  );
}
