// A table of hosts in which a row opens, as in the report.
import { type ComponentChildren, Fragment, type VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Result } from '../../../../patching/report/page/details.js';
import { versionText } from '../../../../patching/report/phrases.js';
import { few } from '../../../../patching/report/words.js';
import { groupBy } from '../../../../platform/rules/lists.js';
import { PATHS } from '../../address.js';
import { Chips, Empty, Log, WaveLink } from '../../parts/text.js';

/** Each label once, with its patches. */
export const ResultChips = ({ results }: { results: readonly Result[] }): VNode => (
  <>
    {[...groupBy(results, ({ label }) => label.text).values()].map((group) => (
      <span>
        <Chips labels={[group[0].label]} />
        {few(
          group.map(({ patch }) => patch),
          3,
        )}
      </span>
    ))}
  </>
);

function ResultDetails({ patch, label, by, detail, logTail, packages = [], held = [], excluded = [] }: Result): VNode {
  const changes = [
    ...[...packages, ...held].map((change) => [change.name, change.from ?? '(new)', `→ ${versionText(change)}`]),
    ...excluded.map(({ name, version, reason }) => [name, '', `${version} (excluded: ${reason})`]),
  ];
  return (
    <div class="result">
      <p>
        <Chips labels={[label]} />
        {patch} {by && ['(', <WaveLink name={by} />, ')']}
      </p>
      {detail && <p>{detail}</p>}
      {logTail && <Log text={logTail} />}
      <table>
        {changes.map((cells) => (
          <tr>
            {cells.map((cell) => (
              <td>{cell}</td>
            ))}
          </tr>
        ))}
      </table>
    </div>
  );
}

export interface OpenableRow {
  host: string;
  /** Those after its name. */
  cells: ComponentChildren;
  notes: readonly (string | false | undefined)[];
  results: readonly Result[];
}

export function HostRows({ head, rows }: { head: readonly VNode[]; rows: readonly OpenableRow[] }): VNode {
  const [opened, setOpened] = useState<Partial<Record<string, boolean>>>({});
  if (rows.length === 0) return <Empty>No host matches.</Empty>;
  return (
    <table class="host-rows">
      <thead>
        <tr>
          <th class="host">Host</th>
          {head}
        </tr>
      </thead>
      <tbody>
        {rows.map(({ host, cells, notes, results }) => {
          const isOpen = opened[host] === true;
          return (
            <Fragment key={host}>
              <tr class={isOpen ? 'open' : undefined}>
                <td>
                  <button
                    class="opener"
                    aria-expanded={isOpen}
                    onClick={() => setOpened({ ...opened, [host]: !isOpen })}
                  >
                    {host}
                  </button>
                </td>
                {cells}
              </tr>
              {isOpen && (
                <tr class="details">
                  <td colSpan={head.length + 1}>
                    <p>
                      <a href={PATHS.host(host)}>Updates and history of {host}</a>
                    </p>
                    {notes.map((note) => note && <p>{note}</p>)}
                    {results.map((result) => (
                      <ResultDetails {...result} />
                    ))}
                  </td>
                </tr>
              )}
            </Fragment>
          );
        })}
      </tbody>
    </table>
  );
}
