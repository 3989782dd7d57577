/** The host gave no valid answer, so nothing is known about it. The message names host, cause and remedy. */
export class HostUnreachable extends Error {
  override readonly name = 'HostUnreachable';

  constructor(
    message: string,
    readonly facts: {
      /** Waiting cannot cure it: a changed host key, a refused login, sudo asking for a password. */
      lasting: boolean;
      /** The host was reached before it went away, so a command may have run. */
      mayHaveRun: boolean;
      /** The host let us in, and did not finish in time. */
      timedOut?: true;
      /** A disk of the host is full or read-only. It is `lasting`, and `mayHaveRun` says whether an install had begun. */
      unwritable?: true;
    },
  ) {
    super(message);
  }
}

export function hangsAfterLogin(host: string, waitedMs: number, mayHaveRun: boolean): HostUnreachable {
  return new HostUnreachable(
    `${host} lets us log in and then hangs: no answer within ${Math.round(waitedMs / 1000)} s. ` +
      'Look there for a stuck package manager, login script, disk or network mount.',
    { lasting: false, mayHaveRun, timedOut: true },
  );
}
