// What the console vouches for when it signs, and what a worker makes of a signature.
import type { Action, Steering } from './decisions.js';

/** Someone who has signed in through the provider. */
export interface Person {
  /** The same at every sign-in, and no other person's: the provider's `sub`. Only this tells people apart. */
  id: string;
  /** For display. It may change, and two people may share one. */
  name: string;
  groups: readonly string[];
}

/** What a signature is good for. */
export interface Act {
  kind: 'request' | 'approve-plan' | 'steer';
  /** One start or retry of one wave. */
  chain: string;
  /** The digest of the frozen plan, or for `steer` the decision itself. */
  about: string;
}

/** Signs in the name of one person. */
export interface Signer {
  readonly person: Person;
  sign(act: Act, reason?: string): string;
}

export interface Verified {
  kind: 'verified';
  person: Person;
  reason?: string;
  /** Tells a copy of a signature from a second one for the same act. */
  nonce: string;
}

/** `why` goes on from "it was refused, since". */
export type Verification = Verified | { kind: 'refused'; why: string };

export function steeringAct(chain: string, action: Action, { by, reason, ring, host, now }: Steering): Act {
  return { kind: 'steer', chain, about: JSON.stringify([action, by, reason, ring, host, now]) };
}
