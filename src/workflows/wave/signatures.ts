// Has the worker check what the console has signed: who asked for the wave, and who steers it.
import { CancellationScope, condition, log, proxyActivities, setHandler } from '@temporalio/workflow';
import type { ApprovalActivities } from '../../activities/approvals.js';
import {
  type Action,
  type Decision,
  proveRequester,
  type Steering,
  useOnce,
  warn,
} from '../../patching/rules/decisions.js';
import { requesterSignal } from '../../patching/rules/messages.js';
import type { Rollout } from '../../patching/rules/rollout.js';
import { type Act, steeringAct, type Verification } from '../../patching/rules/signed.js';
import { messageOf } from '../../platform/rules/errors.js';

/** Not a local activity, since a handler calls it beside the main loop. */
const { verifySignature } = proxyActivities<ApprovalActivities>({
  startToCloseTimeout: '15s',
  retry: { maximumAttempts: 4 },
});

/** Room for a person in every group that a config can name. */
const MAX_SIGNATURE_LENGTH = 32_000;
/** The console signs within seconds of the plan, unless it has been stopped since it started the wave. */
const REQUESTER_WAIT_MS = 60_000;

export class Signatures {
  private checksUnderWay = 0;
  private ofRequester?: unknown;

  constructor(private readonly state: Rollout) {}

  /** The wave does not end before this is so, or its record would lack a proof. */
  get isIdle(): boolean {
    return this.checksUnderWay === 0;
  }

  listen(): void {
    setHandler(requesterSignal, (signature: unknown) => void (this.ofRequester ??= signature), {
      description: 'Internal: the console signs who asked for this wave.',
    });
  }

  /** Never throws. */
  async verify(signature: unknown, act: Act): Promise<Verification> {
    if (typeof signature !== 'string' || signature.length > MAX_SIGNATURE_LENGTH) {
      return { kind: 'refused', why: "it is not the console's" };
    }
    this.checksUnderWay += 1;
    try {
      return await CancellationScope.nonCancellable(() => verifySignature(signature, act));
    } catch (error) {
      return { kind: 'refused', why: `no worker could check it (${messageOf(error)})` };
    } finally {
      this.checksUnderWay -= 1;
    }
  }

  /** Puts it where people see it, and gives the text. */
  refuse(what: string, why: string): string {
    const text = `The signature of ${what} was refused, since ${why}.`;
    warn(this.state, text);
    log.warn(text);
    return text;
  }

  /** Before any approval is counted, since the requester decides how many it takes. */
  async awaitRequester(digest: string): Promise<void> {
    const { state } = this;
    state.toSign = digest;
    await condition(() => this.ofRequester !== undefined || state.stop !== undefined, REQUESTER_WAIT_MS);
    state.toSign = undefined;
    if (this.ofRequester === undefined) {
      warn(state, 'The console did not sign who asked for this wave, so its requester is unproven.');
      return;
    }
    const verification = await this.verify(this.ofRequester, { kind: 'request', chain: state.chain, about: digest });
    if (verification.kind === 'verified') proveRequester(state, verification.person);
    else this.refuse('its requester', verification.why);
  }

  /**
   * The decision has taken effect already, since an abort must not hang on a secret. `decision` is undefined where it
   * changed nothing, and the signature is used up all the same.
   */
  async prove(action: Action, steering: Steering, decision: Decision | undefined): Promise<void> {
    const verification = await this.verify(steering.signature, steeringAct(this.state.chain, action, steering));
    const what = `a decision (${action})`;
    if (verification.kind === 'refused') this.refuse(what, verification.why);
    else if (!useOnce(this.state, verification.nonce)) this.refuse(what, 'it may have been used before');
    else if (decision) decision.proven = true;
  }
}
