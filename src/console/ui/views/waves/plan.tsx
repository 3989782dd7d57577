// The plan of a wave or of a rollback, to read and then confirm. What it shows is what runs.
import type { VNode } from 'preact';
import type { PlanHost, PlanTarget } from '../../../../patching/report/documents.js';
import { detailsOf, marksOf } from '../../../../patching/report/page/plan/hosts.js';
import { REBOOT_POLICIES } from '../../../../patching/report/page/plan/sections.js';
import { planFacts } from '../../../../patching/report/page/plan/verdict.js';
import { withClockTimes } from '../../../../patching/report/phrases.js';
import { budgetText, earliestText, overrideText, timesText } from '../../../../patching/report/plan/effects.js';
import type { RollbackTarget } from '../../../../patching/report/rollback.js';
import { figure, type Label, plural } from '../../../../patching/report/words.js';
import type { Plan, PlanHostRow, PlanSummary } from '../../../documents.js';
import { PAGES, urlOf } from '../../../routes.js';
import { currentQuery, numberIn, PATHS } from '../../address.js';
import { call, SLOW_MS, useAnswer } from '../../api.js';
import { ActionForm, ForOperators } from '../../parts/action.js';
import { Loaded } from '../../parts/loaded.js';
import { Pager, SearchBox, Table } from '../../parts/table.js';
import { Aside, Chips, Facts, Heading, Section, Tile, WaveLink } from '../../parts/text.js';
import { HostRows, type OpenableRow, ResultChips } from './host-rows.js';
import { Entries, Packages, RingChoice } from './parts.js';

const PLANNING_EVERY_MS = 500;

const ROLLBACK_ACTIONS: Readonly<Record<RollbackTarget['action'], Label>> = {
  'roll-back': { text: 'Goes back', tone: 'good' },
  done: { text: 'Back already', tone: 'quiet' },
  stays: { text: 'Stays', tone: 'warn' },
  unknown: { text: 'Tried at its turn', tone: 'bad' },
};

function waveRow({ targets, ...rest }: PlanHostRow): OpenableRow {
  const host = rest as PlanHost;
  const details = detailsOf(host, targets as PlanTarget[]);
  const { marks, outage } = marksOf(host, targets as PlanTarget[]);
  const cells = (
    <>
      <td class="ring">{host.ring}</td>
      <td>
        <ResultChips results={details.results} />
        <Chips labels={[...marks, ...outage]} />
      </td>
    </>
  );
  return { host: host.host, cells, ...details };
}

function rollbackRow({ host, targets }: PlanHostRow): OpenableRow {
  const results = (targets as RollbackTarget[]).map((it) => ({ ...it, label: ROLLBACK_ACTIONS[it.action] }));
  const cells = (
    <td>
      <ResultChips results={results} />
      <Chips labels={[results.some((it) => it.expectsReboot) && { text: 'Needs a reboot', tone: 'info' }]} />
    </td>
  );
  return { host, cells, notes: [], results };
}

function Hosts({ id, report }: { id: string; report: PlanSummary['report'] }): VNode {
  const search = { q: currentQuery().q, page: numberIn('page'), ring: numberIn('ring') };
  const reading = useAnswer('planHosts', { id }, search, () => undefined);
  const head = [...(report ? [<th class="ring">Ring</th>] : []), <th>Plan</th>];
  return (
    <Section title="Hosts">
      <div class="controls">
        <SearchBox label="Filter by host" />
        <RingChoice rings={report?.rings.length ?? 0} />
        <Pager of={reading.data} />
      </div>
      <Loaded reading={reading} what="its hosts">
        {({ rows }) => <HostRows head={head} rows={rows.map(report ? waveRow : rollbackRow)} />}
      </Loaded>
    </Section>
  );
}

function Rollout({ report }: { report: NonNullable<PlanSummary['report']> }): VNode {
  const { rings } = report;
  return (
    <Section title="Rollout">
      <Table
        rows={rings}
        columns={{
          Ring: ({ ring }) => ring,
          Hosts: ({ hosts }) => figure(hosts),
          Gate: ({ approveBefore }) => approveBefore && <Chips labels={[{ text: 'Approval', tone: 'info' }]} />,
          'At a time': ({ parallel }) => parallel,
          'May fail': (ring) => budgetText(ring, rings.length),
          Reboots: ({ reboot }) => REBOOT_POLICIES[reboot],
          'Soak after': ({ soak }) => soak,
          Times: (ring) => timesText(ring, report),
          'Earliest start': (ring) => earliestText(ring, report) || 'not reached',
        }}
      />
    </Section>
  );
}

function Confirmation({ plan: { id, state, rollbackOf }, summary }: { plan: Plan; summary: PlanSummary }): VNode {
  if (state === 'started') {
    return (
      <p class="callout info">
        This plan was started as <WaveLink name={summary.wave} />.
      </p>
    );
  }
  if (summary.report?.nameTaken) {
    return (
      <p class="callout bad">
        The name <WaveLink name={summary.wave} /> is taken. <a href={PATHS.start()}>Plan again with another name</a>
      </p>
    );
  }
  return (
    <ForOperators to="start this plan">
      <ActionForm
        verb={rollbackOf === undefined ? 'Start this wave' : 'Start this rollback'}
        meanwhile="Claiming its hosts, which takes minutes for thousands. It goes on if you leave this page."
        isDrastic={summary.report?.verdict.tone === 'bad'}
        send={({ requestId }) => call('startPlan', { id }, { requestId })}
        leadsTo={({ wave }) => PATHS.wave(wave)}
      />
    </ForOperators>
  );
}

function Ready({ plan, summary }: { plan: Plan; summary: PlanSummary }): VNode {
  const { id, rollbackOf } = plan;
  const { report, hosts, hostsToChange, hostsToReboot, concerns, packages, morePackages, warnings, notes } = summary;
  const { text, tone, reasons } = report?.verdict ?? {
    text: `It would roll back ${figure(hostsToChange)} of ${plural(hosts, 'host')}`,
    tone: concerns.length + warnings.length > 0 ? 'warn' : 'info',
    reasons: [],
  };
  const lines = [...notes, ...reasons, report && overrideText(report), ...warnings.map((it) => `Warning: ${it}`)];
  return (
    <>
      <Facts
        facts={{
          File: plan.file,
          Undoes: rollbackOf && <WaveLink name={rollbackOf} />,
          ...(report && planFacts(report)),
          'Whole plan': report && <Aside href={urlOf(PAGES.plan, { id })}>For a change board</Aside>,
        }}
      />
      <section id="verdict" class={tone}>
        <h2>{text}</h2>
        {lines.map((line) => line && <p>{withClockTimes(line)}</p>)}
      </section>
      <ul class="tiles">
        <Tile count={hosts} text="Hosts" />
        <Tile count={hostsToChange} text="Hosts change" />
        <Tile count={hostsToReboot} text="Will reboot" />
        {summary.hostsThatMayReboot > 0 && <Tile count={summary.hostsThatMayReboot} text="May reboot" />}
      </ul>
      {concerns.length > 0 && (
        <Section title="Needs attention">
          <Entries entries={concerns} />
        </Section>
      )}
      {report && <Rollout report={report} />}
      {packages.length > 0 && (
        <Section title={report ? 'Packages to install' : 'Packages that go back'}>
          <Packages packages={packages} more={morePackages} />
        </Section>
      )}
      <section class="panel" aria-label="Confirm">
        {plan.state !== 'started' && !report?.nameTaken && (
          <p>
            Nothing has changed yet. If you confirm,{' '}
            {report
              ? 'this very plan runs.'
              : 'these hosts are asked once more, and what the wave changed on them goes back as far as it can.'}
          </p>
        )}
        <Confirmation plan={plan} summary={summary} />
      </section>
      <Hosts id={id} report={report} />
    </>
  );
}

export function PlanView({ id }: { id: string }): VNode {
  const reading = useAnswer('plan', { id }, {}, ({ state }) =>
    state === 'planning' || state === 'starting' ? PLANNING_EVERY_MS : SLOW_MS,
  );
  const { summary, file, rollbackOf } = reading.data ?? {};
  return (
    <>
      <Heading
        kicker={rollbackOf === undefined ? 'Plan of a wave' : 'Plan of a rollback'}
        title={summary?.wave ?? file ?? rollbackOf ?? 'Plan'}
      />
      <Loaded reading={reading} what="the plan">
        {(plan) => {
          if (plan.summary) return <Ready plan={plan} summary={plan.summary} />;
          if (!plan.error) return <p class="loading">Asking the hosts what they need. This changes nothing…</p>;
          return (
            <p class="callout bad" role="alert">
              <b>No plan could be made.</b> {plan.error.message}{' '}
              <a href={rollbackOf === undefined ? PATHS.start() : PATHS.wave(rollbackOf)}>Go back</a>
            </p>
          );
        }}
      </Loaded>
    </>
  );
}
