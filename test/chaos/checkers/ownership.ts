// P2: a host and patch have one owner at a time. A dead owner's claim expires; a live owner's does not.
import type { ClaimEvidence, Evidence } from '../evidence.js';
import { machineOf } from '../scenario.js';
import { struck, visitsCutOn } from './causes.js';
import { clock, pairsOf } from './witness.js';

/** Journals count in whole seconds. */
const SECOND_MS = 1000;
/** How long a call may take to start a job on a busy machine. */
const CALL_MS = 5000;

const label = ({ wave, host, patch }: ClaimEvidence) => `the claim of ${wave} on ${host} ${patch}`;
/** A host that was down at plan time is claimed under the patch's name alone. */
const covers = (claimed: string, key: string) => claimed === key || claimed === key.split(/[=@]/)[0];

const lostItsVisit = (evidence: Evidence, { host, from, to }: ClaimEvidence) =>
  visitsCutOn(evidence, host).some(({ at }) => from < at && at < to!);

function* oneAtATime({ claims }: Evidence) {
  for (const [a, b] of pairsOf(claims)) {
    const same = a.installation === b.installation && machineOf(a.host) === machineOf(b.host) && a.patch === b.patch;
    if (same && b.from < (a.to ?? Infinity)) yield `${label(b)} began while ${label(a)} was open`;
  }
}

function* onlyOwnersAct(evidence: Evidence) {
  const { hosts } = evidence;
  // A visit does not hear that a person has terminated its claim.
  const claims = evidence.claims.map((claim) =>
    !claim.closing && struck(evidence, ['claim-terminated'], claim.workflowId).length > 0
      ? { ...claim, to: undefined }
      : claim,
  );
  const entries = hosts.flatMap(({ journal }) => journal);
  for (const [place, { event, at, chain, host, patch, wave, job }] of entries.entries()) {
    if (event === 'reboot') continue;
    const time = Date.parse(at);
    const held = claims.filter((it) => it.chain === chain && it.host === host && covers(it.patch, patch));
    // The job of a visit that was cut runs on, also after its claim has been taken. If power loss ends it, only a call
    // that was on its way at the cut may start it again.
    const isSecondRun = entries.slice(0, place).some((it) => it.job === job && it.event === 'install');
    const wasOnItsWay = visitsCutOn(evidence, host).some((cut) => cut.at - SECOND_MS < time && time < cut.at + CALL_MS);
    const mayGoOn = event !== 'attempt' || (isSecondRun && wasOnItsWay);
    const endOf = (claim: ClaimEvidence) =>
      mayGoOn && claim.closing?.kind === 'taken' && lostItsVisit(evidence, claim) ? undefined : claim.to;
    if (!held.some((it) => it.from < time + SECOND_MS && time <= (endOf(it) ?? Infinity)))
      yield `${host} has an ${event} entry of ${wave} for ${patch} at ${at}, when that wave held no claim`;
  }
}

function* fairEnds(evidence: Evidence) {
  const { claims, waves, hosts } = evidence;
  for (const claim of claims) {
    const owner = waves.find(({ chain }) => chain === claim.chain)!;
    const taker = waves.find(({ chain }) => claim.closing?.kind === 'taken' && chain === claim.closing.chain);
    // A wave that plans again after a reset knows nothing of a claim that its new plan has no use for.
    const mayBeForgotten = struck(evidence, ['wave-reset'], `wave/${claim.wave}`).some(
      ({ until = Infinity }) => claim.from < until + SECOND_MS,
    );
    if (claim.to === undefined && !mayBeForgotten && ['COMPLETED', 'FAILED'].includes(owner.status))
      yield `${label(claim)} outlives it`;
    if (claim.closing?.kind === 'settled' && claim.closing.by.chain !== claim.chain)
      yield `${label(claim)} was settled by ${claim.closing.by.wave}`;
    if (!taker) continue;
    const begun = hosts
      .flatMap(({ journal }) => journal)
      .filter((it) => it.event === 'attempt' && it.chain === claim.chain && it.host === claim.host)
      .some(({ patch, at }) => covers(claim.patch, patch) && Date.parse(at) + SECOND_MS <= claim.to!);
    // That visit will never settle the claim. The taker's visit waits for its job, and P3 holds all the same.
    if (begun && !lostItsVisit(evidence, claim))
      yield `${label(claim)} was taken by ${taker.input.name} after its work had begun`;
    const expiry = (owner.closedAt ?? Infinity) + parseInt(owner.input.lease) * 1000;
    const entitled = claim.closing.steal.why.startsWith('lease')
      ? claim.to! >= expiry && taker.input.onExpired !== 'leave'
      : taker.input.onClaimed === 'take-over' || taker.startedAt <= owner.startedAt;
    if (!entitled)
      yield `${label(claim)} was taken by ${taker.input.name} at ${clock(claim.to!)} without right (${claim.closing.steal.why})`;
  }
}

export function* ownership(evidence: Evidence) {
  for (const check of [oneAtATime, onlyOwnersAct, fairEnds]) yield* check(evidence);
}
