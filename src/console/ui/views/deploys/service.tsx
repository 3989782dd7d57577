// One service: what is live, what is to come, what has been, and what an operator can do.
import type { VNode } from 'preact';
import { utc } from '../../../../patching/report/page/words.js';
import { withClockTimes } from '../../../../patching/report/phrases.js';
import { few } from '../../../../patching/report/words.js';
import { describePause } from '../../../../deploys/rules/deploy.js';
import { describeRolledBack } from '../../../../deploys/rules/rollback.js';
import type { Service } from '../../../documents.js';
import { numberIn, PATHS } from '../../address.js';
import { call, LIVE_MS, SLOW_MS, useAnswer } from '../../api.js';
import { Action, Field, ForOperators, Reason } from '../../parts/action.js';
import { Loaded } from '../../parts/loaded.js';
import { Choice, Pager, Table } from '../../parts/table.js';
import { Chips, Facts, Heading, Section, Warnings } from '../../parts/text.js';
import { nextRunText, RUN_LABELS, runLabel, SeenLive, serviceLabels } from './list.js';

const ROLLED_BACK_SHOWN = 3;
const PERIODS = [
  ['', 'Latest runs'],
  ['365', 'Last year'],
] as const;

function Actions({ service, paused, good }: Service): VNode {
  const toRun = ({ request }: { request: string }): string => PATHS.run(service, request);
  return (
    <div class="actions">
      {paused ? (
        <Action
          key="resume"
          label="Resume"
          title={`Resume deploys of ${service}`}
          verb="Resume deploys"
          done={`Deploys of ${service} are allowed.`}
          send={(common) => call('resumeDeploys', { service }, common)}
        >
          <Reason />
        </Action>
      ) : (
        <>
          <Action
            label="Run"
            title={`Deploy ${service}`}
            verb="Deploy now"
            send={({ requestId }, { version }) => call('runDeploy', { service }, { requestId, version })}
            leadsTo={toRun}
          >
            <p>It waits for a deploy that is running, and does nothing if the version is live already.</p>
            <Field name="version" label="Version" hint="Optional. Otherwise the service’s own latest." />
          </Action>
          <Action
            label="Pause"
            title={`Pause deploys of ${service}`}
            verb="Pause deploys"
            done={`Deploys of ${service} are paused.`}
            send={(common) => call('pauseDeploys', { service }, common)}
          >
            <p>A deploy that is running finishes. Until someone resumes, only a rollback runs.</p>
            <Reason />
          </Action>
        </>
      )}
      <Action
        label="Roll back"
        title={`Roll back ${service}`}
        verb="Roll back now"
        isDrastic
        send={(common, { version }) => call('rollBackDeploy', { service }, { ...common, version })}
        leadsTo={toRun}
      >
        <p>The version that it takes back is not deployed again unless someone names it.</p>
        {good.length > 0 && <p>Good versions, latest first: {few(good, 5)}.</p>}
        <Reason />
        <Field
          name="version"
          label="Go back to"
          hint="Optional. Otherwise the last good version before the live one."
        />
      </Action>
    </div>
  );
}

/** Asks the platform itself, and until it answers shows what the last run saw. */
function Live({ service, live }: Service): VNode {
  const { data, problem } = useAnswer('deployLive', { service }, {}, 4 * SLOW_MS);
  const doubt = problem?.message ?? data?.unknown;
  return (
    <>
      <SeenLive live={data?.version === undefined ? live : { version: data.version, at: data.at }} />
      {doubt && <span class="fault">The platform did not say: {doubt}</span>}
    </>
  );
}

function Standing(it: Service): VNode {
  const { service, schedule, paused, stalled, error, rolledBack = [], pending, last } = it;
  const notes = [
    error,
    stalled,
    paused ? `Deploys were ${describePause(paused)}. Only a rollback runs until they are resumed.` : undefined,
    ...rolledBack.slice(0, ROLLED_BACK_SHOWN).map(describeRolledBack),
  ];
  return (
    <>
      <Facts
        facts={{
          State: <Chips labels={serviceLabels(it)} />,
          Live: <Live key={last?.requestId} {...it} />,
          'Next run': nextRunText(it),
          Schedule: schedule && <code>{schedule.cron}</code>,
        }}
      />
      <Warnings texts={notes.map((note) => note && withClockTimes(note))} />
      {pending.length > 0 && (
        <Section title="Under way">
          <Table
            rows={pending}
            keyOf={({ requestId }) => requestId}
            columns={{
              Requested: ({ requestId, requestedAt }) => <a href={PATHS.run(service, requestId)}>{utc(requestedAt)}</a>,
              State: (row) => <Chips labels={[RUN_LABELS[row === pending[0] ? 'running' : 'waiting']]} />,
              Version: ({ version }) => version,
              By: ({ source }) => source,
            }}
          />
        </Section>
      )}
    </>
  );
}

function History({ service }: { service: string }): VNode {
  const days = numberIn('days');
  const reading = useAnswer('deployRuns', { service }, { page: numberIn('page'), days }, days ? SLOW_MS : 2 * LIVE_MS);
  return (
    <Section title="History and logs">
      <div class="controls">
        <Choice label="Period" name="days" options={PERIODS} />
        <Pager of={reading.data} />
      </div>
      <Loaded reading={reading} what="its history">
        {({ rows }) => (
          <Table
            rows={rows}
            keyOf={({ requestId }) => requestId}
            empty={`No deploy of ${service} is on record.`}
            columns={{
              Requested: ({ requestId, requestedAt }) => <a href={PATHS.run(service, requestId)}>{utc(requestedAt)}</a>,
              Outcome: (run) => <Chips labels={[runLabel(run)]} />,
              Version: ({ version }) => version,
              By: ({ source }) => source,
              Reason: ({ reason }) => reason,
              Note: ({ detail }) => detail && withClockTimes(detail.split('\n')[0] ?? ''),
            }}
          />
        )}
      </Loaded>
    </Section>
  );
}

export function ServiceView({ service }: { service: string }): VNode {
  const reading = useAnswer('deploy', { service }, {}, LIVE_MS);
  return (
    <>
      <Heading kicker="Service" title={service}>
        {reading.data && (
          <ForOperators to="run, pause or roll back a deploy">
            <Actions {...reading.data} />
          </ForOperators>
        )}
      </Heading>
      <Loaded reading={reading} what="the service">
        {(data) => <Standing {...data} />}
      </Loaded>
      {reading.data && <History service={service} />}
    </>
  );
}
