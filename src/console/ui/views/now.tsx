// What needs a person, what is running, and how exposed the fleet is. Each figure leads to its list.
import type { VNode } from 'preact';
import { plural } from '../../../patching/report/words.js';
import type { HostFilter, HostList, Now, Service, WaveFilter } from '../../documents.js';
import { PATHS } from '../address.js';
import { SLOW_MS, useAnswer } from '../api.js';
import { Loaded } from '../parts/loaded.js';
import { Empty, Heading, Section, Tile, Warnings } from '../parts/text.js';
import { needsAPerson, ServiceTable } from './deploys/list.js';
import { CveLookUp, FeedNote } from './hosts/exposed.js';
import { HOST_FILTERS } from './hosts/list.js';
import { StartLink, WAVE_FILTERS, WaveTable } from './waves/list.js';

const EVERY_MS = 4000;
const ROWS_SHOWN = 10;
const TROUBLES = ['gate', 'stalled', 'paused', 'failed'] as const;

function WavesInNeed({ now }: { now: Now }): VNode {
  const rows = [...new Map(TROUBLES.flatMap((it) => now[it].rows).map((row) => [row.wave, row])).values()];
  const tile = (show: WaveFilter & keyof Now, tone: 'warn' | 'bad', days?: number): VNode => (
    <Tile
      count={now[show].total}
      text={days ? `Failed in the last ${plural(days, 'day')}` : WAVE_FILTERS[show]}
      tone={tone}
      href={PATHS.waves({ show, days })}
    />
  );
  return (
    <>
      <Warnings texts={now.warnings} />
      <ul class="tiles">
        {tile('gate', 'warn')}
        {tile('stalled', 'bad')}
        {tile('paused', 'warn')}
        {tile('failed', 'bad', now.failedDays)}
      </ul>
      <WaveTable rows={rows.slice(0, ROWS_SHOWN)} />
      {rows.length > ROWS_SHOWN && <p class="note">There are more. Each figure leads to its whole list.</p>}
    </>
  );
}

function Running({ now: { open } }: { now: Now }): VNode {
  const rows = open.rows.filter(({ status }) => status === 'running').slice(0, ROWS_SHOWN);
  return (
    <>
      <WaveTable rows={rows} empty={open.total > open.rows.length ? undefined : 'No wave is at work.'} />
      {open.total > rows.length && (
        <p>
          <a href={PATHS.waves({ show: 'open' })}>{plural(open.total, 'open wave')}</a>, with those that wait for a
          person.
        </p>
      )}
    </>
  );
}

const hostTile = (show: HostFilter, count: number | undefined, tone: 'warn' | 'bad' | 'good'): VNode => (
  <Tile count={count} text={HOST_FILTERS[show]} tone={tone} href={PATHS.hosts({ show })} />
);

function Exposure({ fleet }: { fleet: HostList }): VNode {
  const { counts, feeds, lacksFeed, noScans } = fleet;
  if (noScans) return <Warnings texts={[`Unknown, since the scans cannot be read. ${noScans}`]} />;
  if (counts.all === 0) return <Empty>The inventory has no hosts.</Empty>;
  // None found is not none, if nobody has looked.
  const found = (show: HostFilter, isKnown = true): number | undefined =>
    counts[show] || (isKnown && counts.unknown < counts.all ? 0 : undefined);
  return (
    <>
      <ul class="tiles">
        {hostTile('exploited', found('exploited', !lacksFeed), 'bad')}
        {hostTile('security', found('security'), 'warn')}
        {hostTile('behind', found('behind'), 'warn')}
        {hostTile('reboot', found('reboot'), 'warn')}
        {hostTile('unknown', counts.unknown, 'warn')}
        {hostTile('current', counts.current, 'good')}
      </ul>
      <FeedNote feeds={feeds}>
        Of <a href={PATHS.hosts()}>{plural(counts.all, 'host')}</a>.{' '}
        {counts.unknown > 0 && 'An unknown host may lack anything; "wavelock hosts scan" reads it. '}
      </FeedNote>
    </>
  );
}

function Deploys({ services }: { services: Service[] }): VNode {
  const notable = services.filter((it) => needsAPerson(it) || it.pending.length > 0);
  if (notable.length > 0) return <ServiceTable services={notable} />;
  if (services.length === 0) return <Empty>The config has no deploys.</Empty>;
  return (
    <Empty>
      Nothing is running, paused or failed in <a href={PATHS.deploys()}>{plural(services.length, 'service')}</a>.
    </Empty>
  );
}

export function NowView(): VNode {
  const waves = useAnswer('now', {}, {}, EVERY_MS);
  const hosts = useAnswer('hosts', {}, { size: 1 }, SLOW_MS);
  const deploys = useAnswer('deploys', {}, {}, EVERY_MS);
  return (
    <>
      <Heading title="Now">
        <StartLink />
      </Heading>
      <Section title="Waves that need a person">
        <Loaded reading={waves} what="the waves">
          {(now) => <WavesInNeed now={now} />}
        </Loaded>
      </Section>
      <Section title="Hosts that need a person">
        <Loaded reading={hosts} what="the hosts">
          {({ counts }) => (
            <ul class="tiles">
              {(['failed', 'drained', 'unhealthy', 'unreachable', 'not-back'] as const).map((show) =>
                hostTile(show, counts[show], show === 'drained' ? 'warn' : 'bad'),
              )}
            </ul>
          )}
        </Loaded>
      </Section>
      <Section title="Running">
        <Loaded reading={waves} what="the waves">
          {(now) => <Running now={now} />}
        </Loaded>
      </Section>
      <Section title="Exposure">
        <Loaded reading={hosts} what="the scans">
          {(fleet) => <Exposure fleet={fleet} />}
        </Loaded>
        <CveLookUp />
      </Section>
      <Section title="Deploys">
        <Loaded reading={deploys} what="the deploys">
          {({ services }) => <Deploys services={services} />}
        </Loaded>
      </Section>
    </>
  );
}
