// Hosts against time. Colour tells the wave, and shape the phase, so that a grey print still tells phases apart.
import prettyMs from 'pretty-ms';
import { isoTime } from '../../../platform/rules/duration.js';
import type { Span } from '../../rules/ledger.js';
import type { HostReport, WaveReport } from '../documents.js';
import { few } from '../words.js';
import { type Axis, axisOf, type Interval } from './axis.js';
import { type Content, type Markup, markup } from './markup.js';

/** As many as timeline.css has. */
const COLOURS = 6;
const TICKS = [0, 25, 50, 75, 100];
const LOAD_COLUMNS = 200;

export interface Timeline {
  legend: Markup;
  scale: Markup;
  /** How many hosts were at work at each time. */
  load: Markup;
  peak: number;
  /** A style that shades the cuts in every track. */
  shading: string;
  track(host: HostReport): Content;
}

export const intervalOf = ({ from, to }: Span): Interval => ({ from: Date.parse(from), to: Date.parse(to) });

export const workOf = ({ spans = [] }: HostReport): Interval[] =>
  spans.filter(({ phase }) => phase !== 'waiting').map(intervalOf);

const percent = (place: number): string => `${Number(place.toFixed(2))}%`;

/** Null for one that lies within a cut. */
export const ticksOf = (axis: Axis): (string | null)[] =>
  TICKS.map((place) => axis.timeAt(place)).map((time) =>
    axis.cuts.some(({ from, to }) => from < time && time < to) ? null : isoTime(time),
  );

/** Whose work the bars are, this wave first. */
export const wavesAtWork = ({ wave, hosts }: WaveReport): string[] => [
  ...new Set([wave, ...hosts.flatMap(({ spans = [] }) => spans.map((span) => span.wave))]),
];

function scaleOf(axis: Axis): Markup {
  const severalDays = isoTime(axis.from).slice(0, 10) !== isoTime(axis.to).slice(0, 10);
  const ticks = ticksOf(axis).map((iso) => iso ?? '');
  const clock = (iso: string): string => iso.slice(11, axis.to - axis.from < 3_600_000 ? 19 : 16);
  return markup`<div class="scale">${ticks.map(
    (iso) => markup`<span>${severalDays && markup`${iso.slice(5, 10)}<br>`}${clock(iso)}</span>`,
  )}</div>`;
}

function loadOf(axis: Axis, work: readonly Interval[]): Pick<Timeline, 'load' | 'peak'> {
  // At equal times an end comes first: a host that goes from installing to rebooting is one host.
  const steps = work
    .flatMap(({ from, to }) => [
      { at: from, by: 1 },
      { at: to, by: -1 },
    ])
    .sort((a, b) => a.at - b.at || a.by - b.by);
  const columnOf = (time: number): number => Math.floor((axis.place(time) / 100) * LOAD_COLUMNS);
  const columns = new Array<number>(LOAD_COLUMNS).fill(0);
  let busy = 0;
  steps.forEach(({ at, by }, i) => {
    busy += by;
    const last = Math.min(columnOf(steps[i + 1]?.at ?? at), LOAD_COLUMNS - 1);
    for (let x = columnOf(at); x <= last; x++) columns[x] = Math.max(columns[x] ?? 0, busy);
  });
  const peak = Math.max(1, ...columns);
  const outline = columns.map((count) => `V${peak - count}h1`).join('');
  const load = markup`<svg viewBox="0 0 ${LOAD_COLUMNS} ${peak}" preserveAspectRatio="none" role="img"
    aria-label="Hosts at work over time"><path d="M0 ${peak}${outline}V${peak}z"/></svg>`;
  return { load, peak };
}

function legendOf(waves: readonly string[], { cuts }: Axis): Markup {
  const key = (classes: string, text: string): Markup =>
    markup`<li><span class="track"><i class="${classes}"></i></span>${text}</li>`;
  const named = waves.slice(0, COLOURS - 1).map((wave, i) => key(`installing w${i}`, wave));
  const lengths = cuts.map(({ from, to }) => prettyMs(to - from, { unitCount: 2, secondsDecimalDigits: 0 }));
  return markup`<ul class="legend">
    ${key('waiting', 'Waiting')}${key('installing', 'Installing')}${key('rebooting', 'Rebooting')}
    ${cuts.length > 0 && key('cut', `Idle time, shortened (${lengths.join(', ')})`)}
    <li class="waves">Waves:</li>${named}
    ${waves.length >= COLOURS && key(`installing w${COLOURS - 1}`, few(waves.slice(COLOURS - 1), 3))}
  </ul>`;
}

/** Undefined if no host had anything done to it. */
export function timelineOf(report: WaveReport): Timeline | undefined {
  const { wave, hosts } = report;
  const work = hosts.flatMap(workOf);
  const axis = axisOf(work);
  if (!axis) return undefined;
  const waves = wavesAtWork(report);
  const bar = (phase: Span['phase'], owner: string, { from, to }: Interval): Content => {
    const left = axis.place(from);
    const right = axis.place(to);
    if (phase === 'waiting' && right <= left) return undefined;
    const colour = Math.min(waves.indexOf(owner), COLOURS - 1);
    return markup`<i class="${phase} w${colour}" style="left:${percent(left)};width:${percent(right - left)}"></i>`;
  };
  const stops = axis.cuts.map(({ from, to }) => {
    const left = percent(axis.place(from));
    const right = percent(axis.place(to));
    return `transparent ${left},var(--cut) ${left} ${right},transparent ${right}`;
  });
  return {
    legend: legendOf(waves, axis),
    scale: scaleOf(axis),
    ...loadOf(axis, work),
    shading: stops.length > 0 ? `--shading:linear-gradient(90deg,${stops.join()})` : '',
    track: ({ spans = [] }) => [
      spans[0] && bar('waiting', wave, { from: axis.from, to: Date.parse(spans[0].from) }),
      spans.map((span) => bar(span.phase, span.wave, intervalOf(span))),
    ],
  };
}
