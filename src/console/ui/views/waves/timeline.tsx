// The report's timeline, drawn from places that the server has worked out.
import type { VNode } from 'preact';
import { barClass, legendKeys, shadingOf, tickTexts } from '../../../../patching/report/page/timeline.js';
import { utc } from '../../../../patching/report/page/words.js';
import type { Bar, Timeline } from '../../../documents.js';

export function Legend({ timeline: { waves, cuts } }: { timeline: Timeline }): VNode {
  return (
    <ul class="legend">
      {legendKeys(waves, cuts).map(({ classes, text }) =>
        classes ? (
          <li>
            <span class="track">
              <i class={classes} />
            </span>
            {text}
          </li>
        ) : (
          <li class="waves">{text}</li>
        ),
      )}
    </ul>
  );
}

export const Scale = ({ timeline }: { timeline: Timeline }): VNode => (
  <div class="scale">
    {tickTexts(timeline, timeline.ticks).map(({ day, clock }) => (
      <span>
        {day !== undefined && [day, <br />]}
        {clock}
      </span>
    ))}
  </div>
);

export const barText = ({ phase, wave, from, to }: Bar): string => `${utc(from)} to ${utc(to)}: ${phase} for ${wave}`;

export function Track({ timeline: { waves, cuts }, bars }: { timeline: Timeline; bars: readonly Bar[] }): VNode {
  const [first] = bars;
  return (
    <td class="track" style={{ '--shading': shadingOf(cuts) }}>
      {first && first.left > 0 && <i class="waiting w0" style={{ left: 0, width: `${first.left}%` }} />}
      {bars.map((bar) => (
        <i class={barClass(bar, waves)} style={{ left: `${bar.left}%`, width: `${bar.width}%` }} title={barText(bar)} />
      ))}
    </td>
  );
}
