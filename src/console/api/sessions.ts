// Who is signed in. Sessions live in this process, so that signing out ends one for good, and so does a restart.
import { randomBytes } from 'node:crypto';
import type { Person } from './people.js';

/** A person's groups are read at the sign-in, so this is also how long a removal from one can go unnoticed. */
export const SESSION_MS = 8 * 3_600_000;
export const MOST_FOR_ONE_PERSON = 20;
export const MOST_SESSIONS = 2000;

export interface Session {
  id: string;
  person: Person;
  expiresAt: number;
}

export class Sessions {
  /** Oldest first. */
  private readonly open = new Map<string, Session>();

  /** Past a limit the oldest ends: first of this person's own, so that nobody can crowd the others out. */
  begin(person: Person): Session {
    const session = { id: randomBytes(32).toString('base64url'), person, expiresAt: Date.now() + SESSION_MS };
    this.open.set(session.id, session);
    const all = [...this.open.values()];
    const own = all.filter((it) => it.person.id === person.id);
    const surplus = own.length > MOST_FOR_ONE_PERSON ? own[0] : all.at(-1 - MOST_SESSIONS);
    if (surplus) this.end(surplus.id);
    return session;
  }

  find(id: string): Session | undefined {
    const session = this.open.get(id);
    return session && Date.now() < session.expiresAt ? session : undefined;
  }

  end(id: string): void {
    this.open.delete(id);
  }
}
