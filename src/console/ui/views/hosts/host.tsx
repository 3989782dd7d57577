// One host: its state, what waves are doing with it, its updates and its history.
import type { VNode } from 'preact';
import { OUTCOME_LABELS, utc } from '../../../../patching/report/page/words.js';
import {
  changeText,
  lastReadText,
  markedName,
  stateDetail,
  withClockTimes,
} from '../../../../patching/report/phrases.js';
import { type Label, plural } from '../../../../patching/report/words.js';
import type { HostEvent } from '../../../../patching/rules/host-event.js';
import type { Host, HostEventList, HostUpdate } from '../../../documents.js';
import { currentQuery, numberIn, PATHS } from '../../address.js';
import { SLOW_MS, useAnswer } from '../../api.js';
import { Loaded } from '../../parts/loaded.js';
import { Pager, SearchBox, Table } from '../../parts/table.js';
import { Age, Chips, Facts, Heading, Section, Warnings, WaveLink } from '../../parts/text.js';
import { activeText, waitText } from '../waves/parts.js';
import { hostLabels } from './list.js';

const EVERY_MS = 5000;
const PAGE_SIZE = 25;
const FIXES_IN_VIEW = 2;

const EVENTS: Readonly<Record<HostEvent['event'], Label>> = {
  install: { text: 'Installed', tone: 'good' },
  rollback: { text: 'Rolled back', tone: 'info' },
  reboot: { text: 'Rebooted', tone: 'quiet' },
  restart: { text: 'Services restarted', tone: 'quiet' },
  failure: { text: 'Failed', tone: 'bad' },
  clear: { text: 'Cleared', tone: 'info' },
  outside: { text: 'Changed outside wavelock', tone: 'warn' },
};

function Standing({ host }: { host: Host }): VNode {
  const { os, kernel, scannedAt, attention, staleServices, why } = host;
  const { visit, waiting, claims, limits } = why;
  const isOut = attention?.drained || attention?.healthy === false || attention?.reboot === 'not-back';
  const notes = [
    stateDetail({ ...host, staleServices: staleServices.length > 0 ? staleServices : undefined }),
    !attention?.failed.some(({ detail }) => detail === attention.detail) && attention?.detail,
    limits.length > 0 && `It counts as down in the limit ${limits.join(', ')}.`,
    isOut &&
      !attention?.detail?.includes('hosts clear') &&
      `Once it is in order and in service again, say so with "wavelock hosts clear ${host.host}".`,
  ];
  const work = [
    ...(visit?.waves.map((wave) => ({ wave, text: activeText(visit) })) ?? []),
    ...(visit?.queued.map((wave) => ({ wave, text: 'It is queued behind the visit under way.' })) ?? []),
    ...waiting.map((wait) => ({ wave: wait.wave, text: waitText(wait) })),
    ...claims.map(({ wave, patch }) => ({ wave, text: `It has claimed ${patch}.` })),
  ];
  return (
    <>
      <Facts
        facts={{
          State: <Chips labels={hostLabels(host)} />,
          System: os,
          Kernel: kernel,
          Scanned: scannedAt ? utc(scannedAt) : 'Never',
        }}
      />
      <Warnings texts={notes.map((note) => note && withClockTimes(note))} />
      {attention?.failed.map(({ patch, wave, outcome, detail }) => (
        <p class="callout bad">
          <b>{OUTCOME_LABELS[outcome].text}:</b> {patch}, in <WaveLink name={wave} />.{' '}
          {detail && withClockTimes(detail)}
        </p>
      ))}
      {work.length > 0 && (
        <Section title="Waves with work for it">
          <Table rows={work} columns={{ Wave: ({ wave }) => <WaveLink name={wave} />, Now: ({ text }) => text }} />
        </Section>
      )}
    </>
  );
}

function riskLabels({ exploited, severity, security }: HostUpdate): (Label | false)[] {
  const isSevere = severity === 'critical' || severity === 'high';
  const text = severity ? severity.replace(/^./, (first) => first.toUpperCase()) : 'Security';
  return [
    exploited && { text: 'Exploited', tone: 'bad' },
    (security || Boolean(severity)) && { text, tone: isSevere ? 'bad' : 'warn' },
  ];
}

function Fixes({ ids }: { ids: readonly string[] }): VNode {
  const links = (some: readonly string[]): VNode[] =>
    some.map((id) => (
      <>
        <a href={PATHS.exposed(id)}>{id}</a>{' '}
      </>
    ));
  const rest = ids.slice(FIXES_IN_VIEW);
  return (
    <div class="fixes">
      {links(ids.slice(0, FIXES_IN_VIEW))}
      {rest.length > 0 && (
        <details>
          <summary>{rest.length} more</summary>
          {links(rest)}
        </details>
      )}
    </div>
  );
}

function Updates({ host, state }: { host: string; state: Host['state'] | undefined }): VNode {
  const { q } = currentQuery();
  const reading = useAnswer('hostUpdates', { host }, { q, page: numberIn('page'), size: PAGE_SIZE }, SLOW_MS);
  const none = state === 'current' ? 'Its last scan found no update.' : 'None is on record, but it may lack some.';
  return (
    <Section title="Updates that it lacks">
      <div class="controls">
        <SearchBox label="Package or CVE" />
        <Pager of={reading.data} />
      </div>
      <Loaded reading={reading} what="its updates">
        {({ rows }) => (
          <Table
            rows={rows}
            keyOf={({ name, to }) => `${name} ${to}`}
            empty={q ? 'No update matches.' : none}
            columns={{
              Package: ({ name }) => name,
              From: ({ from }) => from ?? '(new)',
              To: ({ to }) => to,
              Risk: (update) => riskLabels(update).some(Boolean) && <Chips labels={riskLabels(update)} />,
              'First seen': ({ firstSeen }) => <Age of={firstSeen} />,
              Fixes: ({ advisories, cves }) =>
                advisories.length + cves.length > 0 && <Fixes ids={[...advisories, ...cves]} />,
              Note: ({ held, excluded }) => (excluded ? `Excluded: ${excluded}` : held && `Kept back: ${held}`),
            }}
          />
        )}
      </Loaded>
    </Section>
  );
}

function What({ packages = [], detail, override }: HostEvent): VNode {
  const changes = packages.map((it) => changeText({ ...it, to: it.to ?? '(removed)' }));
  return (
    <>
      {detail && withClockTimes(detail)} {override && `It overrode windows or freezes: ${override.reason}. `}
      {changes.length > 2 ? (
        <details>
          <summary>{plural(changes.length, 'package')}</summary>
          {changes.map((text) => (
            <div>{text}</div>
          ))}
        </details>
      ) : (
        changes.map((text) => <div>{text}</div>)
      )}
    </>
  );
}

function Events({ rows, recordedSince, readAt, warnings }: HostEventList): VNode {
  const named = (by: string, { provenNames }: HostEvent): string | undefined =>
    markedName({ by, proven: provenNames?.includes(by) });
  return (
    <>
      <Warnings texts={warnings} />
      <Table
        rows={rows}
        empty="Nothing is on record for the last year."
        columns={{
          When: ({ at }) => utc(at),
          Event: ({ event }) => <Chips labels={[EVENTS[event]]} />,
          Wave: ({ wave }) => wave && <WaveLink name={wave} />,
          Ticket: ({ ticket }) => ticket,
          'Requested by': (it) => it.requestedBy && named(it.requestedBy, it),
          'Approved by': (it) => it.approvedBy?.map((by) => named(by, it)).join(', '),
          'Plan approved by': ({ planApprovedBy }) => planApprovedBy?.join(', '),
          What: (event) => <What {...event} />,
        }}
      />
      <p class="note">
        {recordedSince && `The records reach back to ${recordedSince.slice(0, 10)}. `}
        {withClockTimes(lastReadText(readAt))}
      </p>
    </>
  );
}

function History({ host }: { host: string }): VNode {
  const reading = useAnswer('hostHistory', { host }, { page: numberIn('history'), size: PAGE_SIZE }, SLOW_MS);
  return (
    <Section title="History">
      <div class="controls">
        <Pager of={reading.data} name="history" />
      </div>
      <Loaded reading={reading} what="its history">
        {(list) => <Events {...list} />}
      </Loaded>
    </Section>
  );
}

export function HostView({ host }: { host: string }): VNode {
  const reading = useAnswer('host', { host }, {}, EVERY_MS);
  return (
    <>
      <Heading kicker="Host" title={reading.data?.host ?? host} />
      <Loaded reading={reading} what="the host">
        {(data) => <Standing host={data} />}
      </Loaded>
      {(reading.data || reading.problem?.type !== 'NotFound') && <Updates host={host} state={reading.data?.state} />}
      <History host={host} />
    </>
  );
}
