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

/** A tick has its `day` only on an axis of several days. */
export function tickTexts(
  { from, to }: Interval,
  ticks: readonly (string | null)[],
): { day?: string; clock: string }[] {
  const severalDays = isoTime(from).slice(0, 10) !== isoTime(to).slice(0, 10);
  const texts = ticks.map((iso) => ({
    day: severalDays ? (iso ?? '').slice(5, 10) : undefined,
    clock: (iso ?? '').slice(11, to - from < 3_600_000 ? 19 : 16),
  }));
  // A wave of a few seconds has several ticks in each.
  return texts.map(({ day, clock }, place) => {
    const before = texts[place - 1];
    return { day, clock: clock === before?.clock && day === before.day ? '' : clock };
  });
}

function scaleOf(axis: Axis): Markup {
  return markup`<div class="scale">${tickTexts(axis, ticksOf(axis)).map(
    ({ day, clock }) => markup`<span>${day !== undefined && markup`${day}<br>`}${clock}</span>`,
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

/** The one without `classes` is the heading of those after it. */
export function legendKeys(waves: readonly string[], cuts: readonly Interval[]): { classes?: string; text: string }[] {
  const lengths = cuts.map(({ from, to }) => prettyMs(to - from, { unitCount: 2, secondsDecimalDigits: 0 }));
  const others = waves.slice(COLOURS - 1);
  return [
    { classes: 'waiting', text: 'Waiting' },
    { classes: 'installing', text: 'Installing' },
    { classes: 'rebooting', text: 'Rebooting' },
    ...(cuts.length > 0 ? [{ classes: 'cut', text: `Idle time, shortened (${lengths.join(', ')})` }] : []),
    { text: 'Waves:' },
    ...waves.slice(0, COLOURS - 1).map((text, i) => ({ classes: `installing w${i}`, text })),
    ...(others.length > 0 ? [{ classes: `installing w${COLOURS - 1}`, text: few(others, 3) }] : []),
  ];
}

function legendOf(waves: readonly string[], { cuts }: Axis): Markup {
  const keys = legendKeys(waves, cuts).map(({ classes, text }) =>
    classes
      ? markup`<li><span class="track"><i class="${classes}"></i></span>${text}</li>`
      : markup`<li class="waves">${text}</li>`,
  );
  return markup`<ul class="legend">${keys}</ul>`;
}

export const barClass = ({ phase, wave }: Pick<Span, 'phase' | 'wave'>, waves: readonly string[]): string =>
  `${phase} w${Math.min(waves.indexOf(wave), COLOURS - 1)}`;

/** The background that shades the cuts in a track. */
export function shadingOf(cuts: readonly { left: number; width: number }[]): string | undefined {
  const stops = cuts.map(({ left, width }) => {
    const from = percent(left);
    const to = percent(left + width);
    return `transparent ${from},var(--cut) ${from} ${to},transparent ${to}`;
  });
  return stops.length > 0 ? `linear-gradient(90deg,${stops.join()})` : undefined;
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
    const classes = barClass({ phase, wave: owner }, waves);
    return markup`<i class="${classes}" style="left:${percent(left)};width:${percent(right - left)}"></i>`;
  };
  const shading = shadingOf(
    axis.cuts.map(({ from, to }) => ({ left: axis.place(from), width: axis.place(to) - axis.place(from) })),
  );
  return {
    legend: legendOf(waves, axis),
    scale: scaleOf(axis),
    ...loadOf(axis, work),
    shading: shading ? `--shading:${shading}` : '',
    track: ({ spans = [] }) => [
      spans[0] && bar('waiting', wave, { from: axis.from, to: Date.parse(spans[0].from) }),
      spans.map((span) => bar(span.phase, span.wave, intervalOf(span))),
    ],
  };
}
