/** The `type` of an expected failure, in `--json` output and in a workflow's `ApplicationFailure`. */
export type ErrorType =
  'InvalidInput' | 'InvalidConfig' | 'NotFound' | 'Duplicate' | 'Busy' | 'TemporalUnreachable' | 'NoWorker' | 'Failed';

export const EXIT_CODES: Readonly<Record<ErrorType, number>> = {
  Failed: 1,
  InvalidInput: 2,
  InvalidConfig: 2,
  NotFound: 2,
  Duplicate: 3,
  Busy: 3,
  TemporalUnreachable: 4,
  NoWorker: 4,
};

/** A failure that retrying cannot cure. Its message names the place, the cause and the remedy. */
export class WavelockError extends Error {
  override readonly name = 'WavelockError';

  constructor(
    readonly type: ErrorType,
    message: string,
  ) {
    super(message);
  }
}

export function isErrorType(type: unknown): type is ErrorType {
  return typeof type === 'string' && Object.hasOwn(EXIT_CODES, type);
}

/** The message of the innermost cause, since Temporal wraps failures in ones that say only "Activity task failed". */
export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return error.cause instanceof Error ? messageOf(error.cause) : error.message;
}

const GRPC_UNREACHABLE = new Set([4, 7, 14, 16]);

/** Any error as one of ours. */
export function classify(error: unknown): WavelockError {
  for (let link = error; link instanceof Error; link = link.cause) {
    const { type, code } = link as { type?: unknown; code?: unknown };
    if (isErrorType(type)) return new WavelockError(type, link.message);
    if (typeof code === 'number' && GRPC_UNREACHABLE.has(code)) {
      return new WavelockError('TemporalUnreachable', `Temporal did not answer (${link.message}). Check it and retry.`);
    }
  }
  return new WavelockError('Failed', messageOf(error));
}
