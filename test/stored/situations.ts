// What a recording must hold. It is judged by events, since a scenario can end well and still have missed its race.
import type { StoredHistory } from './fixture.js';
import { Run } from './run.js';

type Situations = Record<string, (run: Run) => boolean>;

/** Whether a host has told the wave something that fits `check`. */
const heard = (wave: Run, check: (record: any) => unknown) =>
  wave.gotSignal('visited', ({ news }) => check(news.record));

const stole = (wave: Run, why: RegExp) =>
  wave.ran('claimTargets', (news) =>
    news.some(({ record }: any) => record.steals?.some((it: any) => why.test(it.why))),
  );

const hookFailed = (host: Run, kind: string) => host.ran('runHooks', (fault) => fault?.includes(`${kind} hook`));

const wasAskedTo = (host: Run, kind: string) => host.gotSignal('visit', (request) => request.kind === kind);

const isDown = (result: any) => result.kind === 'down';

function wasWithdrawnWhileWaitingForASlot(host: Run) {
  const withdrawal = host.steps.findIndex(({ name }) => name === 'withdraw');
  const lastAnswer = host.steps.findLast(({ name }, index) => name === 'slot' && index < withdrawal);
  return lastAnswer?.value.granted === false;
}

const CONTINUING: Situations = {
  'continues as new': (run) => run.continuesAsNew,
  'takes over from a run that continued as new': (run) => run.isContinuation,
};

const WAVE: Situations = {
  ...CONTINUING,
  'accepts an invitation, and shares the reboot': (run) =>
    (run.acceptedUpdate('invite-hosts') || run.acceptedUpdate('invite')) &&
    heard(run, (record) => record.rebootSharedWith),
  'is paused and resumed': (run) => run.gotSignal('pause') && run.gotSignal('resume'),
  'is aborted': (run) => run.gotSignal('abort'),
  'skips a host by its key': (run) => run.gotSignal('skip') && !run.ran('resolveHost'),
  'skips a host by an alias': (run) => run.gotSignal('skip') && run.ran('resolveHost'),
  'steals an expired claim': (run) => stole(run, /expired/),
  'waits for the calendar': (run) => run.ran('readCalendar', (closures) => closures.length > 0),
  'stores itself because it is large': (run) => run.isPatched('continue-once-large') && run.continuesAsNew,
  'is continued with a followed and a skipped host': ({ isContinuation, input }) =>
    isContinuation && input.shapes.some((it: any) => it.follows) && input.shapes.some((it: any) => it.skip),
};

const HOST: Situations = {
  ...CONTINUING,
  'invites a wave, and reboots for both': (run) =>
    run.ran('inviteWaves', ({ requests }) => requests.length > 0) &&
    run.ran('rebootHost', ({ kind }) => kind === 'done'),
  'gets a withdraw for a queued request': (run) => run.gotSignal('withdraw') && !run.gotSignal('slot'),
  'gets a withdraw while it waits for a slot': wasWithdrawnWhileWaitingForASlot,
  'fails an install': (run) =>
    run.ran('installOnHost', ({ results }) => results?.flat().some((it: any) => it.outcome === 'failed')),
  'fails its before hook': (run) => hookFailed(run, 'before'),
  'fails its health hook': (run) => wasAskedTo(run, 'work') && hookFailed(run, 'health'),
  'passes its check after a soak': (run) =>
    wasAskedTo(run, 'check') && run.ran('runHooks', (fault) => !fault) && !hookFailed(run, 'health'),
  'fails its check after a soak': (run) => wasAskedTo(run, 'check') && hookFailed(run, 'health'),
  'is unreachable before its hooks': (run) =>
    run.ran('admit', ({ hooks }) => hooks.length > 0) && run.ran('inspectHost', isDown),
  'is lost after its before hook': (run) => run.ran('runHooks') && run.ran('installOnHost', isDown),
  'installs an unresolved target': (run) =>
    run.ran('admit', ({ admissions }) => admissions.some((it: any) => it.unresolved)) && run.ran('installOnHost'),
  "reboots for a follower's after-install": (run) =>
    run.gotSignal('visit', ({ rebootIfBoot }) => rebootIfBoot) && run.ran('rebootHost'),
  'hands a claim over': (run) =>
    run.ran('admit', ({ admissions }) =>
      admissions.some(({ news }: any) => news.record.steals?.some((it: any) => it.why.includes('take-over'))),
    ),
  'has its reboot held back by the calendar': (run) => run.ran('rebootHost', ({ kind }) => kind === 'held'),
};

const BY_TYPE: Record<string, Situations> = {
  wave: WAVE,
  host: HOST,
  limit: CONTINUING,
  deploy: { 'is cancelled': (run) => run.isCancelled },
  deployQueue: { ...CONTINUING, 'gets a withdraw': (run) => run.gotSignal('withdraw') },
};

/** Names each situation that no run shows from its start to its end. */
export function situationsMissingFrom(histories: StoredHistory[]) {
  const runs = histories.filter(({ stage }) => stage === 'finished').map((history) => new Run(history));
  const missing = [];
  for (const [type, situations] of Object.entries(BY_TYPE)) {
    for (const [situation, shows] of Object.entries(situations)) {
      if (!runs.some((run) => run.type === type && shows(run))) missing.push(`a ${type} that ${situation}`);
    }
  }
  return missing;
}
