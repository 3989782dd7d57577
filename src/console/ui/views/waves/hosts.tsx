// What becomes of each host of a wave, beside its timeline.
import type { VNode } from 'preact';
import { detailsOf, marksOf } from '../../../../patching/report/page/hosts.js';
import { outcomeLabels } from '../../../../patching/report/page/words.js';
import { OUTCOMES } from '../../../../patching/rules/outcomes.js';
import type { Wave, WaveHostFilter, WaveHostList, WaveHostRow } from '../../../documents.js';
import { currentSearch, numberIn } from '../../address.js';
import { useAnswer } from '../../api.js';
import { useShell } from '../../context.js';
import { Loaded } from '../../parts/loaded.js';
import { Filter, Pager, SearchBox } from '../../parts/table.js';
import { Chips } from '../../parts/text.js';
import { SkipHost } from './actions.js';
import { HostRows, type OpenableRow, ResultChips } from './host-rows.js';
import { activeText, isStopping, RingChoice, STALLED } from './parts.js';
import { barText, Legend, Scale, Track } from './timeline.js';

function Rows({ wave, list: { rows, timeline } }: { wave: Wave; list: WaveHostList }): VNode {
  const maySkip = useShell().session.mayOperate && wave.finishedAt === undefined && !isStopping(wave);
  const labels = outcomeLabels(wave);

  function rowOf(host: WaveHostRow): OpenableRow {
    const { ring, active, bars } = host;
    const entry = { host, targets: host.targets.map((target) => ({ ...target, label: labels[target.outcome] })) };
    const { notes, results } = detailsOf(entry);
    const hasWork = host.targets.some(({ outcome }) => outcome === 'pending');
    const cells = (
      <>
        <td class="ring">{ring}</td>
        <td>
          <ResultChips results={results} />
          <Chips labels={[...marksOf(entry), active?.stalled && STALLED]} />
          {active && <small>{activeText(active)}</small>}
        </td>
        {maySkip && <td class="skipping">{hasWork && <SkipHost wave={wave.wave} host={host.host} />}</td>}
        {timeline && <Track timeline={timeline} bars={bars} />}
      </>
    );
    return { host: host.host, cells, notes: [...notes, ...bars.map(barText)], results };
  }

  const head = [
    <th class="ring">Ring</th>,
    <th>Result</th>,
    maySkip && <th class="skipping" aria-label="Actions" />,
    timeline && (
      <th class="time" aria-label="Timeline">
        <Scale timeline={timeline} />
      </th>
    ),
  ].filter((cell) => typeof cell === 'object');
  return (
    <>
      {timeline && <Legend timeline={timeline} />}
      <HostRows head={head} rows={rows.map(rowOf)} />
    </>
  );
}

export function WaveHosts({ wave, every }: { wave: Wave; every: number }): VNode {
  const search = { ...currentSearch<WaveHostFilter>(), ring: numberIn('ring') };
  const reading = useAnswer('waveHosts', { name: wave.wave }, search, every);
  const outcomes = Object.fromEntries(OUTCOMES.map((outcome) => [outcome, outcomeLabels(wave)[outcome].text]));
  const filters = { attention: 'Needs attention', 'in-hand': 'In hand', ...outcomes } as Record<WaveHostFilter, string>;
  return (
    <section id="hosts" aria-label="Hosts">
      <h2>{reading.data?.timeline ? 'Hosts and timeline (UTC)' : 'Hosts'}</h2>
      <div class="controls">
        <SearchBox label="Filter by host" />
        <Filter all="Every outcome" texts={filters} counts={reading.data?.counts} />
        <RingChoice rings={wave.rings} />
        <Pager of={reading.data} />
      </div>
      <Loaded reading={reading} what="its hosts">
        {(list) => <Rows wave={wave} list={list} />}
      </Loaded>
    </section>
  );
}
