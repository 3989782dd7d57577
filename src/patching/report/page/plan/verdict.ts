// The top of a plan's page, for a reader who reads nothing else, and the place to sign.
import type { PlanHeadline, PlanReport } from '../../documents.js';
import { exclusionsIn, holdsIn } from '../../left-out.js';
import { withClockTimes } from '../../phrases.js';
import { goesIn, hostsOf, lacksTime, verdictOf } from '../../plan/concerns.js';
import { overrideText, rollbackOf, scopeText } from '../../plan/effects.js';
import { few } from '../../words.js';
import { type Content, type Markup, markup, section } from '../markup.js';
import { chip, DIGEST_SHOWN, factList, type Facts, tile, utc } from '../words.js';

function tiles({ hosts, targets }: PlanReport): Content {
  const rebooting = (state: string): number => hosts.filter(({ reboot }) => reboot === state).length;
  const packages = (rows: readonly { name: string }[]): number => new Set(rows.map(({ name }) => name)).size;
  return [
    tile(hostsOf(targets.filter(goesIn)).length, 'Hosts change'),
    tile(rebooting('expected'), 'Will reboot'),
    tile(rebooting('owed'), 'Will owe a reboot', 'warn'),
    tile(packages(exclusionsIn(targets)), 'Exclusions'),
    tile(packages(holdsIn(targets)), 'Holds', 'warn'),
    tile(hosts.filter(lacksTime).length, 'Without time', 'bad'),
    tile(hosts.filter(({ unreachable }) => unreachable).length, 'Unreachable', 'bad'),
  ];
}

export function planFacts(plan: PlanHeadline): Facts {
  const { ticket, plannedAt, startAt, notAfter, patches } = plan;
  return {
    Ticket: ticket,
    Patches: few(patches, 12) || 'None',
    Planned: withClockTimes(plannedAt),
    'Not before': startAt && withClockTimes(startAt),
    'Not after': notAfter && withClockTimes(notAfter),
    Digest: plan.digest.slice(0, DIGEST_SHOWN),
  };
}

export function planVerdict(plan: PlanReport): Markup {
  const { wave, warnings } = plan;
  const { text, tone, reasons } = verdictOf(plan);
  const facts = factList(planFacts(plan));
  const notes = [overrideText(plan), ...warnings.map((warning) => `Warning: ${warning}`)];
  return markup`<header><p class="kicker">Patch wave plan, for approval</p><h1>${wave}</h1>${facts}</header>
    <section id="verdict" class="${tone === 'good' && warnings.length > 0 ? 'warn' : tone}"><h2>${text}</h2>
      <p>${scopeText(plan)} ${rollbackOf(plan).summary}</p>
      ${reasons.length > 0 && markup`<ul>${reasons.map((reason) => markup`<li>${reason}</li>`)}</ul>`}
      ${notes.map((note) => !!note && markup`<p>${note}</p>`)}
    </section><ul id="tiles" class="tiles">${tiles(plan)}</ul>`;
}

/** The file that `--out` wrote, or how long the console keeps the plan. */
export type SavedAs = string | { keptUntil: string };

function bindingOf(digest: string, savedAs: SavedAs | undefined): Markup {
  if (savedAs === undefined) {
    return markup`<p>Digest: <code>${digest}</code></p>
      <p>${chip({ text: 'Not saved', tone: 'warn' })} No run can be held to this page: the wave installs what is on
      offer when it starts. To approve exact versions, plan again with <code>--out FILE</code>.</p>`;
  }
  if (typeof savedAs !== 'string') {
    return markup`<p>Digest: <code>${digest}</code></p>
      <p class="note">The console keeps this plan until ${utc(savedAs.keptUntil)} at the latest. A wave that is started
      from it installs these versions on these hosts, and its report repeats the digest. For an approval that takes
      longer, use <code>wavelock wave plan --out FILE</code>.</p>`;
  }
  return markup`<p>Digest of ${savedAs}: <code>${digest}</code></p>
    <p class="note">A wave that is started with this file installs these versions on these hosts, and its report
    repeats the digest. The digest does not cover times, gates, soaks, pace, failure budgets or the config, which can still change.</p>`;
}

/** Each plan has a digest of its own, so no later one can stand in for it. */
export function approval({ digest }: PlanReport, savedAs: SavedAs | undefined): Markup {
  const binding = bindingOf(digest, savedAs);
  const lines = ['Approved by', 'Date', 'Signature'].map((it) => markup`<li>${it}</li>`);
  return section('approval', 'Approval', binding, markup`<ul class="signature">${lines}</ul>`);
}
