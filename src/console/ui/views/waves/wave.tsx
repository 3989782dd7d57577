// A wave's live page.
import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { attemptRows, decisionRows } from '../../../../patching/report/page/records.js';
import { STATUS_LABELS, waveFacts } from '../../../../patching/report/page/verdict.js';
import { proofTextOf, withClockTimes } from '../../../../patching/report/phrases.js';
import { plural } from '../../../../patching/report/words.js';
import type { Wave, WaveDetails } from '../../../documents.js';
import { PAGES, urlOf } from '../../../routes.js';
import { PATHS } from '../../address.js';
import { events, LIVE_MS, type Reading, SLOW_MS, useAnswer } from '../../api.js';
import { Loaded } from '../../parts/loaded.js';
import { Table } from '../../parts/table.js';
import { Aside, Chips, Facts, Heading, HostLink, HostLinks, Section, Warnings, WaveLink } from '../../parts/text.js';
import { WaveActions } from './actions.js';
import { GateApproval, PlanApproval } from './approval.js';
import { WaveHosts } from './hosts.js';
import {
  activeText,
  Entries,
  isStopping,
  OutcomeBar,
  OutcomeTotals,
  Packages,
  RingTable,
  STALLED,
  STOPPING,
  waitText,
} from './parts.js';

const STALLS_SHOWN = 5;

function Verdict({ wave }: { wave: Wave }): VNode {
  const { status, finishedAt, verdict, waiting, active, ring } = wave;
  // Only a wave that has ended can be called compliant or not.
  const { text, tone } = finishedAt ? verdict : isStopping(wave) ? STOPPING : STATUS_LABELS[status];
  // An approval has a panel of its own.
  const waits = waiting.filter(({ kind }) => kind !== 'gate' && !(kind === 'approval' && wave.approval));
  const notes = wave.hosts > 0 || finishedAt ? verdict.notes : [];
  const stalled = active.filter((it) => it.stalled).slice(0, STALLS_SHOWN);
  return (
    <section id="verdict" class={tone} aria-label="Status">
      <h2 aria-live="polite">{text}</h2>
      {notes.map((note) => (
        <p>{withClockTimes(note)}</p>
      ))}
      {waits.map((wait) => (
        <p>
          {waitText(wait, ring)} {wait.kind === 'claim' && wait.holder && <a href={PATHS.wave(wait.holder)}>Open it</a>}
        </p>
      ))}
      {stalled.map((it) => (
        <p>
          <Chips labels={[STALLED]} />
          <HostLink name={it.host} />: {activeText(it)}
        </p>
      ))}
      {active.length > 0 && (
        <p>
          <a href={`${PATHS.wave(wave.wave, { show: 'in-hand' })}#hosts`}>{plural(active.length, 'host')} in hand</a>
        </p>
      )}
    </section>
  );
}

function Overview({ wave }: { wave: Wave }): VNode {
  const { wave: name, rollbackOf, rolledBack, approval, ringList } = wave;
  const gate = ringList.find((it) => it.gate === 'waiting');
  return (
    <>
      <Facts
        facts={{
          ...waveFacts(wave, wave.patches),
          Undoes: rollbackOf && <WaveLink name={rollbackOf} />,
          'Rolled back by': rolledBack?.map((it) => [<WaveLink name={it.by} />, ' ']),
          Report: <Aside href={urlOf(PAGES.report, { name })}>For a ticket</Aside>,
        }}
      />
      <Verdict wave={wave} />
      <Warnings texts={wave.warnings} />
      {approval && <PlanApproval key={approval.chain + approval.digest} name={name} approval={approval} />}
      {gate && <GateApproval key={`${wave.attempt} ${gate.ring}`} wave={wave} ring={gate.ring} />}
      {ringList.length > 1 ? (
        <Section title="Rings">
          <RingTable rings={ringList} wave={name} rollbackOf={rollbackOf} />
        </Section>
      ) : (
        <>
          <OutcomeBar {...wave} />
          <OutcomeTotals wave={name} totals={wave.totals} rollbackOf={rollbackOf} />
        </>
      )}
    </>
  );
}

function Troubles({ troubles, sharedWith }: WaveDetails): VNode {
  return (
    <>
      {troubles.length > 0 && (
        <Section title="Needs attention">
          <Entries entries={troubles} />
        </Section>
      )}
      {sharedWith.length > 0 && (
        <Section title="Shares hosts with">
          <Table
            rows={sharedWith}
            keyOf={({ wave }) => wave}
            columns={{
              Wave: ({ wave }) => <WaveLink name={wave} />,
              State: ({ open }) => open && <Chips labels={[{ text: 'Open', tone: 'info' }]} />,
              Hosts: (it) => <HostLinks {...it} />,
            }}
          />
        </Section>
      )}
    </>
  );
}

function Decisions({ wave }: { wave: Wave }): VNode {
  const attempts = attemptRows(wave);
  const byPlace = (...names: string[]): Record<string, (row: (string | undefined)[]) => string | undefined> =>
    Object.fromEntries(names.map((name, place) => [name, (row) => row[place]]));
  return (
    <Section title="Approvals and decisions">
      <Table rows={decisionRows(wave)} columns={byPlace('When', 'Decision', 'By', 'Reason')} empty="None so far." />
      {attempts.length > 1 && (
        <>
          <h3>Attempts</h3>
          <Table rows={attempts} columns={byPlace('Started', 'Finished', 'Kind', 'By', 'Result')} />
        </>
      )}
      <p class="note">{proofTextOf(wave)}</p>
    </Section>
  );
}

function Details({ wave, reading }: { wave: Wave; reading: Reading<Wave> }): VNode {
  const every = wave.finishedAt ? SLOW_MS : LIVE_MS;
  const details = useAnswer('waveDetails', { name: wave.wave }, {}, every);
  const packages = details.data?.packages ?? [];
  const ending = `${wave.finishedAt} ${wave.compliant}`;
  const shownEnding = useRef(ending);
  useEffect(() => {
    // A retry or a rollback by someone else may be over between two reads, and the hosts are read at a slower pace.
    if (shownEnding.current !== ending) events.dispatchEvent(new Event('changed'));
    shownEnding.current = ending;
  }, [ending]);
  return (
    <>
      <Loaded reading={details} what="its troubles and overlaps">
        {(data) => <Troubles {...data} />}
      </Loaded>
      <WaveHosts wave={wave} every={every} />
      <div class={reading.stale ? 'stale' : undefined}>
        <Decisions wave={wave} />
        {packages.length > 0 && (
          <Section title={wave.rollbackOf === undefined ? 'Packages installed' : 'Packages rolled back'}>
            <Packages packages={packages} more={details.data?.morePackages} />
          </Section>
        )}
      </div>
    </>
  );
}

export function WaveView({ name }: { name: string }): VNode {
  const reading = useAnswer('wave', { name }, {}, ({ finishedAt }) => (finishedAt ? 2 * LIVE_MS : LIVE_MS));
  const wave = reading.data;
  const isUnreadable = !wave && reading.problem?.type === 'NoWorker';
  return (
    <>
      <Heading kicker={wave?.rollbackOf === undefined ? 'Patch wave' : 'Rollback'} title={name}>
        {(wave ?? isUnreadable) && <WaveActions key={wave?.attempt} name={name} wave={wave} />}
      </Heading>
      <Loaded reading={reading} what="the wave">
        {(data) => <Overview wave={data} />}
      </Loaded>
      {wave && <Details wave={wave} reading={reading} />}
    </>
  );
}
