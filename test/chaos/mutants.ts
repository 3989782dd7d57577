// Builds with one guard broken, each with a short script in which the guard matters and the checker that must notice.
import { DRILLS } from './drills.js';
import { type Edit, Product } from './product.js';
import type { Scenario } from './scenario.js';
import { trial } from './trial.js';

export interface Mutant extends Edit {
  name: string;
  /** The violation that must be among those found. */
  caught: RegExp;
  drill: Scenario;
  /** Another guard, which would make up for this one. */
  also?: Edit;
}

const IGNORES_OTHER_JOBS: Edit = {
  file: 'patching/visit/steps.js',
  from: 'while (found.facts.working)',
  to: 'while (false)',
};

export const MUTANTS: Mutant[] = [
  {
    name: 'names are not joined by their route',
    caught: /^P1: srv001 was worked on as/,
    drill: DRILLS.overlap,
    file: 'hosts/inventory/join.js',
    from: 'return [routeId(route)];',
    to: 'return [];',
  },
  {
    name: 'a claim excludes nobody',
    caught: /^P2: the claim of b .* while the claim of a/,
    drill: DRILLS.overlap,
    file: 'patching/claims/store.js',
    from: 'claimId(claim.host, claim.patch)',
    to: 'claimId(claim.host, claim.patch + Math.random())',
  },
  {
    name: "a live owner's claim expires",
    caught: /^P2: .* without right/,
    drill: DRILLS.orphan,
    file: 'patching/rules/claim.js',
    from: 'expiresAt !== undefined && expiresAt <= now',
    to: 'true',
  },
  {
    name: 'no fresh check',
    caught: /^P3: srv001 ran count-a again/,
    drill: DRILLS.rivals,
    file: 'hosts/linux/shell/command.sh',
    from: '# The fresh check.\n    run_check "$dir/log"',
    to: 'status=1',
  },
  {
    name: 'no lock on the host',
    caught: /^P4: srv001 began count-a during lab-slow/,
    drill: DRILLS.rivals,
    file: 'hosts/linux/shell/state.sh',
    from: 'flock 9 ||',
    to: 'true ||',
  },
  {
    name: 'each wave has its own queue for a host',
    caught: /^P4: the \w+ hook of srv001 ran during/,
    drill: DRILLS.overlap,
    file: 'patching/visit/requests.js',
    from: 'workflowId: hostId(request.host),',
    to: 'workflowId: hostId(request.host + request.terms.wave),',
    also: IGNORES_OTHER_JOBS,
  },
  {
    name: 'a reboot needs no permission',
    caught: /^P4: .* does not allow it/,
    drill: DRILLS.overlap,
    file: 'workflow-bundle.js',
    from: "return isDue && terms.reboot !== 'never' &&",
    to: 'return isDue &&',
  },
  {
    name: 'a command patch is not read back',
    caught: /^P5: .* the host does not have it/,
    drill: DRILLS.overlap,
    file: 'hosts/linux/shell/command.sh',
    from: 'case $status/$exit_code in',
    to: 'case 0/0 in',
  },
  {
    name: 'a live version is deployed again',
    caught: /^P6: .* while it was live/,
    drill: DRILLS.race,
    file: 'deploys/job/procedure.js',
    from: 'before.version !== version',
    to: 'true',
  },
  {
    name: 'the deploy lock is let go early',
    caught: /^P6: .* (during another deploy|does not bear out)/,
    drill: DRILLS.race,
    file: 'deploys/job/follow.js',
    from: 'const working = () =>',
    to: "return { kind: 'finished', result: { outcome: 'deployed' } };\nconst working = () =>",
  },
  {
    name: 'a schedule deploys the version that was rolled back',
    caught: /^P6: v2 of shop came back/,
    drill: DRILLS.comeback,
    file: 'deploys/job/procedure.js',
    from: 'if (unwanted)',
    to: 'if (false)',
  },
  {
    name: "a dead owner's claim never expires",
    caught: /^P7: wave\/b does not end/,
    drill: DRILLS.orphan,
    file: 'patching/rules/claim.js',
    from: 'expiresAt !== undefined && expiresAt <= now',
    to: 'false',
  },
  {
    name: 'any reboot counts as a cure',
    caught: /^P8: wave a is compliant, but on srv001 it runs kernel/,
    drill: DRILLS.leftovers,
    file: 'workflow-bundle.js',
    from: 'if (facts.oldKernel)',
    to: 'if (false)',
  },
  {
    name: 'a held package counts as done',
    caught: /^P8: wave b is compliant, but on srv002 apt still offers lab-quick2/,
    drill: DRILLS.leftovers,
    file: 'workflow-bundle.js',
    from: "outcome !== 'skipped' && outcome !== 'deferred'",
    to: "outcome !== 'skipped'",
  },
  {
    name: 'no wave is invited to a reboot',
    caught: /^P4: .* without count-b of wave b, and again after it/,
    drill: DRILLS.burst,
    file: 'patching/visit/invitations.js',
    from: "id.startsWith('wave/') &&",
    to: 'false &&',
  },
  {
    name: "a visit takes another site's request",
    caught: /^P9: srv001 was worked on for the other site's wave/,
    drill: DRILLS.neighbours,
    file: 'patching/visit/admission.js',
    from: '(request.taskQueue ?? needs.taskQueue) !== needs.taskQueue',
    to: 'false',
  },
  {
    name: 'a deploy goes to the default task queue',
    caught: /^P9: the target site got staging/,
    drill: DRILLS.neighbours,
    file: 'activities/deploys.js',
    from: 'Context.current().info.taskQueue',
    to: "'wavelock'",
  },
  {
    name: 'no step counts as stalled',
    caught: /^P10: srv001 hung .* no wave's status named it/,
    drill: DRILLS.hang,
    file: 'workflow-bundle.js',
    from: 'const isStalled = !inLine &&',
    to: 'const isStalled = false &&',
  },
  {
    name: 'a stall is not announced',
    caught: /^P10: srv001 hung .* nobody was notified/,
    drill: DRILLS.hang,
    file: 'platform/webhook.js',
    from: "event === 'stalled' &&",
    to: 'false &&',
  },
  {
    name: 'a refusal is not announced',
    caught: /^P10: wave typo was refused, and nobody/,
    drill: DRILLS.failures,
    file: 'workflow-bundle.js',
    from: 'memo?.attended === true',
    to: 'memo?.attended !== true',
  },
  {
    name: 'a failure is announced without its hosts',
    caught: /^P10: wave a failed on srv001, and its notice does not name/,
    drill: DRILLS.failures,
    file: 'workflow-bundle.js',
    from: 'hosts.length > 0 ? hosts : undefined',
    to: 'undefined',
  },
  {
    name: 'a host is put back under an earlier job',
    caught: /^P10: srv001 was put back .* while lab-slow ran/,
    drill: DRILLS.cutShort,
    ...IGNORES_OTHER_JOBS,
  },
  {
    name: 'a visit follows the edited hooks',
    caught: /^P10: srv001 was left drained, and nothing had gone wrong/,
    drill: DRILLS.regrouped,
    file: 'patching/visit/settings.js',
    from: 'if (!start)',
    to: 'if (true)',
  },
  {
    name: 'a host forgets the version that was rolled back',
    caught: /^P3: srv001 got lab-dep again .* no wave named that version/,
    drill: DRILLS.undone,
    file: 'hosts/linux/shell/rollback.sh',
    from: 'append "$state/rolled-back" "$NL$bad"',
    to: 'append "$state/rolled-back" ""',
  },
  {
    name: 'a rollback says nothing of a command patch',
    caught: /^P8: wave undo is compliant, but on srv001 count-a did not go back/,
    drill: DRILLS.undone,
    file: 'patching/rules/footprint.js',
    from: 'irreversible.set(patch, why);',
    to: ';',
  },
  {
    name: 'a rollback is done twice',
    caught: /^P3: srv001 took lab-dep back a second time/,
    drill: DRILLS.redone,
    file: 'patching/rules/footprint.js',
    from: 'const isTakenOver = ',
    to: 'const isTakenOver = false && ',
  },
  {
    name: 'a host with a slot does not ask the other members',
    caught: /^P4: srv002 went down .* with only \[srv001\] up/,
    drill: DRILLS.cluster,
    file: 'workflow-bundle.js',
    from: 'asksMembers }) => asksMembers)',
    to: 'asksMembers }) => false)',
  },
  {
    name: 'the last member waits for nobody',
    caught: /^P4: srv001 goes last, .* before it had finished srv002/,
    drill: DRILLS.primary,
    file: 'patching/visit/last.js',
    from: 'if (ahead.length > 0)',
    to: 'if (false)',
  },
];

/** Gives the violations of the kind that the mutant must cause. */
export async function hunt(mutant: Mutant) {
  const product = new Product(mutant, ...(mutant.also ? [mutant.also] : []));
  try {
    const { violations } = await trial(mutant.drill, product, false);
    return violations.filter((text) => mutant.caught.test(text));
  } finally {
    product.remove();
  }
}
