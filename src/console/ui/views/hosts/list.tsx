import type { VNode } from 'preact';
import { stateLabels } from '../../../../patching/report/page/words.js';
import { figure, type Label } from '../../../../patching/report/words.js';
import type { HostFilter, HostRow } from '../../../documents.js';
import { currentQuery, currentSearch } from '../../address.js';
import { SLOW_MS, useAnswer } from '../../api.js';
import { Loaded } from '../../parts/loaded.js';
import { Filter, Pager, SearchBox, Table } from '../../parts/table.js';
import { Age, Chips, Heading, HostLink, Warnings } from '../../parts/text.js';
import { CveLookUp, FeedNote } from './exposed.js';

export const HOST_FILTERS: Readonly<Record<HostFilter, string>> = {
  attention: 'Needs a person',
  failed: 'Patch failed or not started',
  drained: 'Drained',
  unhealthy: 'Unhealthy',
  unreachable: 'Unreachable',
  'not-back': 'Not back from reboot',
  exploited: 'Lacks an exploited CVE’s fix',
  security: 'Lacks a security update',
  behind: 'Lacks any update',
  reboot: 'Reboot owed',
  unknown: 'Updates unknown',
  current: 'Current',
};

const STATES: Readonly<Record<HostRow['state'], Label>> = {
  current: { text: 'Current', tone: 'good' },
  behind: { text: 'Behind', tone: 'warn' },
  unknown: { text: 'Updates unknown', tone: 'quiet' },
};

/** A failed wave also leaves hosts behind that it never touched. */
function failureLabel(attention: HostRow['attention']): Label | undefined {
  if (!attention?.failed.length) return undefined;
  const wasTried = attention.failed.some(({ outcome }) => outcome !== 'not-started');
  return { text: wasTried ? 'A patch failed' : 'A patch was not started', tone: 'bad' };
}

export function hostLabels({ state, attention, staleServices, ...scan }: HostRow): (Label | false | undefined)[] {
  const { reboot, oldKernel } = attention && ['owed', 'not-back'].includes(attention.reboot) ? attention : scan;
  return [
    STATES[state],
    failureLabel(attention),
    attention?.unreachable && { text: HOST_FILTERS.unreachable, tone: 'bad' },
    ...stateLabels({
      ...attention,
      // Its state has said it already.
      reboot: state === 'unknown' && reboot === 'unknown' ? 'none' : reboot,
      oldKernel,
      staleServices: staleServices.length > 0 ? staleServices : undefined,
    }),
  ];
}

function Updates({ state, updates, securityUpdates, exploitedUpdates }: HostRow): VNode {
  if (updates === 0) return <>{state === 'unknown' ? 'Not known' : 'None'}</>;
  return (
    <>
      {figure(updates)} ({figure(securityUpdates)} security){' '}
      <Chips labels={[exploitedUpdates > 0 && { text: `${figure(exploitedUpdates)} exploited`, tone: 'bad' }]} />
    </>
  );
}

export function HostList(): VNode {
  const search = { ...currentSearch<HostFilter>(), pattern: currentQuery().pattern };
  const reading = useAnswer('hosts', {}, search, SLOW_MS);
  return (
    <>
      <Heading title="Hosts">
        <CveLookUp />
      </Heading>
      <div class="controls">
        <SearchBox label="Name or system" />
        <SearchBox label="Group or pattern, then Enter" name="pattern" onEnter />
        <Filter all="All hosts" texts={HOST_FILTERS} counts={reading.data?.counts} />
        <Pager of={reading.data} />
      </div>
      <Loaded reading={reading} what="the hosts">
        {({ rows, noScans, feeds }) => (
          <>
            <Warnings
              texts={[noScans && `The scans cannot be read, so this has only what waves have left behind. ${noScans}`]}
            />
            <Table
              rows={rows}
              keyOf={({ host }) => host}
              empty={search.q || search.show || search.pattern ? 'No host matches.' : 'There are no hosts to show.'}
              columns={{
                Host: ({ host }) => <HostLink name={host} />,
                State: (row) => <Chips labels={hostLabels(row)} />,
                Updates: (row) => <Updates {...row} />,
                System: ({ os }) => os,
                Scanned: ({ scannedAt }) => (scannedAt ? <Age of={scannedAt} /> : 'Never'),
                Note: ({ scannedAt, detail }) => scannedAt && detail,
              }}
            />
            {!noScans && <FeedNote feeds={feeds} />}
          </>
        )}
      </Loaded>
    </>
  );
}
