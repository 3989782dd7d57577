// What an operator can do to a wave.
import type { VNode } from 'preact';
import type { Wave } from '../../../documents.js';
import { PATHS } from '../../address.js';
import { call } from '../../api.js';
import { Action, Field, ForOperators, Reason } from '../../parts/action.js';
import { isStopping } from './parts.js';

const SomeHostsOnly = (): VNode => (
  <Field name="hosts" label="Only these hosts" hint="Optional. A name, a group or a pattern." />
);

const Pause = ({ name }: { name: string }): VNode => (
  <Action
    label="Pause"
    title={`Pause ${name}`}
    verb="Pause the wave"
    done={`${name} is paused.`}
    send={(common) => call('pauseWave', { name }, common)}
  >
    <p>Hosts that have started finish. No other starts until the wave is resumed.</p>
    <Reason />
  </Action>
);

const Resume = ({ name }: { name: string }): VNode => (
  <Action
    label="Resume"
    title={`Resume ${name}`}
    verb="Resume the wave"
    done={`${name} goes on.`}
    send={(common) => call('resumeWave', { name }, common)}
  >
    <Reason />
  </Action>
);

/** A wave that is stopping can still be told to end at once. */
function WhileOpen({ name, wave }: { name: string; wave: Wave | undefined }): VNode {
  const Switch = wave?.status === 'paused' ? Resume : Pause;
  return (
    <>
      {!(wave && isStopping(wave)) && <Switch name={name} />}
      <Action
        label="Abort"
        title={`Abort ${name}`}
        verb="Abort the wave"
        isDrastic
        done={`${name} is told to end.`}
        send={(common, { now }) => call('abortWave', { name }, { ...common, now: now !== undefined })}
      >
        <p>It ends once the hosts that have started finish. Nothing is killed, and nothing is rolled back.</p>
        <Reason />
        <label class="option">
          <input type="checkbox" name="now" /> End at once. Those hosts go on without it, and count as failed until a
          retry.
        </label>
      </Action>
    </>
  );
}

function AfterItsEnd({ wave }: { wave: Wave }): VNode {
  const { wave: name, attempt, compliant, totals, rollbackOf, attempts = [] } = wave;
  const mayHaveChanged = totals.installed + totals['installed-by-other'] + totals.deferred + totals.failed > 0;
  return (
    <>
      {!compliant && (
        <Action
          label="Retry"
          title={`Retry ${name}`}
          verb="Retry the wave"
          done={`${name} runs again.`}
          send={(common, { hosts }) => call('retryWave', { name }, { ...common, hosts, attempt })}
        >
          <p>It runs again with its frozen plan, on the hosts that still need it.</p>
          <Reason />
          <SomeHostsOnly />
        </Action>
      )}
      {rollbackOf === undefined && (mayHaveChanged || attempts.length > 1) && (
        <Action
          label="Roll back"
          title={`Roll back ${name}`}
          verb="Plan the rollback"
          send={(common, { hosts }) => call('planRollback', { name }, { ...common, hosts })}
          leadsTo={({ id }) => PATHS.plan(id)}
        >
          <p>Next you see what would go back on each host. Nothing changes until you confirm that.</p>
          <Reason />
          <SomeHostsOnly />
        </Action>
      )}
    </>
  );
}

/** Without a worker a wave cannot be read, but it can still be paused and aborted. */
export function WaveActions({ name, wave }: { name: string; wave: Wave | undefined }): VNode {
  const isOpen = wave?.finishedAt === undefined;
  return (
    <ForOperators to={isOpen ? 'pause, resume or abort a wave, or skip a host' : 'retry or roll back a wave'}>
      <div class="actions">{isOpen ? <WhileOpen name={name} wave={wave} /> : <AfterItsEnd wave={wave} />}</div>
    </ForOperators>
  );
}

export const SkipHost = ({ wave: name, host }: { wave: string; host: string }): VNode => (
  <Action
    label="Skip"
    title={`Skip ${host}`}
    verb="Skip the host"
    done={`${host} is out of ${name}, unless its visit has started already.`}
    send={(common) => call('skipHost', { name }, { ...common, host })}
  >
    <p>It is taken out of {name}, which then does not end compliant. A visit that has started goes on.</p>
    <Reason />
  </Action>
);
