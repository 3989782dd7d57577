// One request to deploy, with its log as it grows.
import type { VNode } from 'preact';
import { utc } from '../../../../patching/report/page/words.js';
import { withClockTimes } from '../../../../patching/report/phrases.js';
import { plural } from '../../../../patching/report/words.js';
import type { DeployLog } from '../../../documents.js';
import { PATHS } from '../../address.js';
import { LIVE_MS, useAnswer } from '../../api.js';
import { Loaded } from '../../parts/loaded.js';
import { Empty, Facts, Heading, Log, Section } from '../../parts/text.js';
import { RUN_LABELS, runLabel } from './list.js';

function Run({ service, requestId, outcome, run, log, omitted }: DeployLog): VNode {
  const { text, tone } = run ? runLabel(run) : RUN_LABELS[outcome];
  return (
    <>
      <Facts
        facts={{
          Service: <a href={PATHS.service(service)}>{service}</a>,
          Version: run?.version,
          'Live before': run?.liveBefore,
          'Live after': run?.liveAfter,
          By: run?.source,
          Reason: run?.reason,
          Requested: run && utc(run.requestedAt),
          Finished: run && utc(run.finishedAt),
          Request: requestId,
        }}
      />
      <section id="verdict" class={tone}>
        <h2 aria-live="polite">{text}</h2>
        {run?.detail && <p class="lines">{withClockTimes(run.detail)}</p>}
      </section>
      <Section title="Log">
        {omitted > 0 && (
          <p class="note">
            The first {plural(omitted, 'character')} are left out. "wavelock deploy logs" has them all.
          </p>
        )}
        <div class="whole-log">
          {log ? <Log text={log} /> : <Empty>{run ? 'It printed nothing.' : 'It has printed nothing yet.'}</Empty>}
        </div>
      </Section>
    </>
  );
}

export function RunView({ service, request }: { service: string; request: string }): VNode {
  const reading = useAnswer('deployLog', { service, request }, {}, ({ run }) => (run ? undefined : LIVE_MS));
  return (
    <>
      <Heading kicker={reading.data?.run?.rollback ? 'Rollback of' : 'Deploy of'} title={service} />
      <Loaded reading={reading} what="the deploy">
        {(data) => <Run {...data} />}
      </Loaded>
    </>
  );
}
