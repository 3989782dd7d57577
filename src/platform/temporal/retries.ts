// How calls to Temporal are retried.
import {
  type ConnectionOptions,
  defaultGrpcRetryOptions,
  type GrpcRetryOptions,
  makeGrpcRetryInterceptor,
} from '@temporalio/client';
import { messageOf } from '../rules/errors.js';

type Interceptor = NonNullable<ConnectionOptions['interceptors']>[number];
type Call = ReturnType<Interceptor>;
type Status = Parameters<GrpcRetryOptions['retryableDecider']>[1];

const CANCELLED = 1;
const UNAVAILABLE = 14;
/** Together about as long as the SDK's own retries. */
const BUSY_QUERY = { attempts: 75, stepMs: 50, longestMs: 500 };

/** By default a server lets one query wait for a workflow's task. The SDK would pause for seconds, as if overloaded. */
const isBusyQuery = ({ details }: Status): boolean => details.includes('query buffer is full');

/** The server's way to end a call at its deadline, when it sees that first. The retry then fails as a timeout. */
const wasResetByServer = ({ code, details }: Status): boolean =>
  Number(code) === CANCELLED && details === 'Call cancelled';

const usual = defaultGrpcRetryOptions();

const RETRY_OPTIONS: GrpcRetryOptions = {
  retryableDecider(attempt, status) {
    if (isBusyQuery(status)) return attempt < BUSY_QUERY.attempts;
    return usual.retryableDecider(attempt, wasResetByServer(status) ? { ...status, code: UNAVAILABLE } : status);
  },
  delayFunction: (attempt, status) =>
    isBusyQuery(status)
      ? Math.min(attempt * BUSY_QUERY.stepMs, BUSY_QUERY.longestMs)
      : usual.delayFunction(attempt, status),
};

function failedCall(details: string): Call {
  const nothing = (): void => undefined;
  const start: Call['start'] = (metadata, listener) =>
    queueMicrotask(() => {
      listener?.onReceiveMessage?.(null);
      listener?.onReceiveStatus?.({ code: CANCELLED, details, metadata });
    });
  const sending = { sendMessage: nothing, sendMessageWithContext: nothing, halfClose: nothing };
  return { start, ...sending, startRead: nothing, cancelWithStatus: nothing, getPeer: () => '' } as unknown as Call;
}

/**
 * The SDK retries a call from a timer, also one that was given up. If the connection has closed meanwhile, gRPC throws
 * in that timer, which ends the process: a command that had succeeded would exit 1.
 */
const failInsteadOfThrowing: Interceptor = (options, nextCall) => {
  try {
    return nextCall(options) as Call;
  } catch (error) {
    return failedCall(messageOf(error));
  }
};

export const RETRIES: Interceptor[] = [makeGrpcRetryInterceptor(RETRY_OPTIONS), failInsteadOfThrowing];
