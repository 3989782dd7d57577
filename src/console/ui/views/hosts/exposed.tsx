// Who is exposed to a CVE or an advisory.
import type { ComponentChildren, VNode } from 'preact';
import { few, type Label } from '../../../../patching/report/words.js';
import { EXPOSURE_STATES, type ExposedHost, isOldFeed } from '../../../../patching/rules/advisories.js';
import type { ExposedList, ExposureState } from '../../../documents.js';
import { changed, currentSearch, go, PATHS } from '../../address.js';
import { SLOW_MS, useAnswer } from '../../api.js';
import { Loaded } from '../../parts/loaded.js';
import { Filter, Pager, SearchBox, Table } from '../../parts/table.js';
import { Age, Chips, Heading, HostLink, Tile } from '../../parts/text.js';

const PACKAGES_SHOWN = 3;

const STATES: Readonly<Record<ExposureState, Label>> = {
  'fix-available': { text: 'Exposed, fix available', tone: 'bad' },
  'no-fix': { text: 'Exposed, no fix', tone: 'bad' },
  'needs-reboot': { text: 'Needs a reboot', tone: 'warn' },
  'needs-restart': { text: 'Needs a restart', tone: 'warn' },
  unknown: { text: 'Unknown', tone: 'warn' },
  fixed: { text: 'Fixed', tone: 'good' },
  'not-affected': { text: 'Not affected', tone: 'good' },
};
const FILTERS = Object.fromEntries(EXPOSURE_STATES.map((it) => [it, STATES[it].text])) as Record<ExposureState, string>;

export function CveLookUp(): VNode {
  return (
    <form
      class="controls"
      role="search"
      onSubmit={(event) => {
        event.preventDefault();
        go(PATHS.exposed((new FormData(event.currentTarget).get('id') as string).trim()));
      }}
    >
      <input name="id" required pattern=".*\w.*" aria-label="CVE or advisory" placeholder="CVE or advisory" />
      <button>Who is exposed?</button>
    </form>
  );
}

/** How far the figures beside it can be trusted. */
export function FeedNote({ feeds, children }: Pick<ExposedList, 'feeds'> & { children?: ComponentChildren }): VNode {
  const { osv, kev } = feeds;
  const synced = (feed: typeof osv): ComponentChildren =>
    feed
      ? [
          'synced ',
          <Age of={feed.syncedAt} />,
          isOldFeed(feed, Date.now()) && feed.newest && `, last changed on ${feed.newest.slice(0, 10)}`,
        ]
      : 'never synced';
  const needsSync = [osv, kev].some((feed) => !feed || isOldFeed(feed, Date.now()));
  return (
    <p class="note">
      {children}CVEs of Debian and Ubuntu: {synced(osv)}. Exploited CVEs: {synced(kev)}.
      {needsSync && ' Run "wavelock advisories sync".'}
    </p>
  );
}

function packagesOn({ packages = [] }: ExposedHost): ComponentChildren {
  const lines = packages
    .slice(0, PACKAGES_SHOWN)
    .map(({ name, version, to }) => `${name} ${version}${to ? ` → ${to}` : ''}`);
  if (packages.length > lines.length) lines.push(`and ${packages.length - lines.length} more`);
  return lines.length > 0 && lines.map((line) => <div>{line}</div>);
}

function Summary({ list: { id, cves, exploited, counts, feeds } }: { list: ExposedList }): VNode {
  // None found is not none, if no host could be judged.
  const found = (show: ExposureState): number | undefined =>
    counts[show] || (counts.unknown < counts.all ? 0 : undefined);
  return (
    <>
      {exploited && <p class="callout bad">It is on CISA’s list of CVEs that are known to be exploited.</p>}
      {cves.some((cve) => cve !== id) && <p>It covers {few(cves, 12)}.</p>}
      <ul class="tiles">
        {EXPOSURE_STATES.map((show) => (
          <Tile key={show} count={found(show)} {...STATES[show]} href={changed({ show, page: undefined })} />
        ))}
      </ul>
      <FeedNote feeds={feeds} />
    </>
  );
}

export function ExposedView({ id }: { id: string }): VNode {
  const reading = useAnswer('exposed', { id }, currentSearch<ExposureState>(), SLOW_MS);
  return (
    <>
      <Heading kicker="Who is exposed to" title={reading.data?.id ?? id}>
        <CveLookUp />
      </Heading>
      <div class="controls">
        <SearchBox label="Host" />
        <Filter all="All hosts" texts={FILTERS} counts={reading.data?.counts} />
        <Pager of={reading.data} />
      </div>
      <Loaded reading={reading} what="who is exposed">
        {(list) => (
          <>
            <Summary list={list} />
            <Table
              rows={list.rows}
              keyOf={({ host }) => host}
              empty="No host matches."
              columns={{
                Host: ({ host }) => <HostLink name={host} />,
                State: ({ state }) => <Chips labels={[STATES[state]]} />,
                Packages: packagesOn,
                Scanned: ({ scannedAt }) => (scannedAt ? <Age of={scannedAt} /> : 'Never'),
                Note: ({ detail }) => detail,
              }}
            />
          </>
        )}
      </Loaded>
    </>
  );
}
