import type { VNode } from 'preact';
import { utc } from '../../../../patching/report/page/words.js';
import type { Label } from '../../../../patching/report/words.js';
import type { DeployLog, DeployRun, Service } from '../../../documents.js';
import { PATHS } from '../../address.js';
import { useAnswer } from '../../api.js';
import { Loaded } from '../../parts/loaded.js';
import { Table } from '../../parts/table.js';
import { Age, Chips, Heading } from '../../parts/text.js';

const EVERY_MS = 4000;

export const RUN_LABELS: Readonly<Record<DeployLog['outcome'], Label>> = {
  waiting: { text: 'Waiting', tone: 'quiet' },
  running: { text: 'Running', tone: 'info' },
  deployed: { text: 'Deployed', tone: 'good' },
  'already-deployed': { text: 'Already deployed', tone: 'quiet' },
  busy: { text: 'Not run: busy', tone: 'warn' },
  paused: { text: 'Not run: held back', tone: 'warn' },
  failed: { text: 'Failed', tone: 'bad' },
};

export const runLabel = ({ outcome, rollback }: DeployRun): Label =>
  rollback && outcome === 'deployed' ? { text: 'Rolled back', tone: 'good' } : RUN_LABELS[outcome];

export const needsAPerson = ({ paused, stalled, error, last }: Service): boolean =>
  Boolean(paused ?? stalled ?? error) || last?.outcome === 'failed';

export function serviceLabels({ paused, stalled, error, pending }: Service): Label[] {
  const labels: Label[] = [];
  if (error) labels.push({ text: 'Unknown', tone: 'bad' });
  if (stalled) labels.push({ text: 'Stalled', tone: 'bad' });
  if (paused) labels.push({ text: 'Paused', tone: 'warn' });
  if (pending.length > 0) labels.push(RUN_LABELS.running);
  return labels.length > 0 ? labels : [{ text: 'Idle', tone: 'quiet' }];
}

export function nextRunText({ schedule }: Service): string {
  if (!schedule) return 'No schedule';
  return schedule.next ? utc(schedule.next) : (schedule.note ?? 'None');
}

/** A platform can change behind our back, so a version comes with the time at which it was seen. */
export function SeenLive({ live }: { live: Service['live'] }): VNode {
  if (!live) return <>Not known</>;
  return (
    <>
      {live.version ?? 'Nothing'}{' '}
      <small>
        seen <Age of={live.at} />
      </small>
    </>
  );
}

export const ServiceTable = ({ services }: { services: readonly Service[] }): VNode => (
  <Table
    rows={services}
    keyOf={({ service }) => service}
    empty="The config has no deploys. Each service goes under “deploys” in wavelock.yaml."
    columns={{
      Service: ({ service }) => <a href={PATHS.service(service)}>{service}</a>,
      State: (it) => <Chips labels={serviceLabels(it)} />,
      Live: ({ live }) => <SeenLive live={live} />,
      'Last run': ({ last }) =>
        last && (
          <>
            <Chips labels={[runLabel(last)]} />
            <a href={PATHS.run(last.service, last.requestId)}>
              <Age of={last.finishedAt} />
            </a>
          </>
        ),
      'Next run': nextRunText,
      Note: ({ error, stalled, paused }) => error ?? stalled ?? paused?.reason,
    }}
  />
);

export function ServiceList(): VNode {
  const reading = useAnswer('deploys', {}, {}, EVERY_MS);
  return (
    <>
      <Heading title="Deploys" />
      <Loaded reading={reading} what="the services">
        {({ services }) => <ServiceTable services={services} />}
      </Loaded>
    </>
  );
}
