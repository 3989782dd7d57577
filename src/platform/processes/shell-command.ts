// Runs a shell command of the config on the worker's own machine. It does not outlive the worker, or its retry on the
// next worker would run beside it.
import { Command } from './command.js';

/** Far more than is shown, so that secrets can be taken out before the text is cut. */
const KEPT_CHARACTERS = 64_000;
const DRAIN_MS = 200;
const TICK_MS = 2000;

/** A command is killed this long after its worker froze. If the worker dies, it is killed at once. */
export const FROZEN_AFTER_MS = 10_000;

/**
 * Runs $1 beside a guard that reads our ticks. When they end or stop, the guard kills the process group. It spares that
 * of a command which has ended, so a daemon that the command has started lives on.
 */
const GUARDED = `
stop() { kill -0 $$ && kill -9 0; }
guard() {
  while (sleep ${FROZEN_AFTER_MS / 1000}; stop) & read -r _ <&3; do kill $!; done
  kill $!
  stop
}
exec 3<&0 </dev/null
(guard >/dev/null 2>&1 &)
exec sh -c "$1" 3<&-`;

/** `exitCode` is null if the command was killed, and `output` is the end of both its streams, from a line's start. */
export async function runShellCommand(
  command: string,
  cwd: string,
  env: object,
  timeoutMs: number,
  signal: AbortSignal,
): Promise<{ exitCode: number | null; output: string }> {
  let output = '';
  let isCut = false;
  const keep = (text: string): void => {
    isCut ||= output.length + text.length > KEPT_CHARACTERS;
    output = (output + text).slice(-KEPT_CHARACTERS);
  };
  // The guard counts from its own start, and the worker can freeze before it has heard of that.
  let tickedAt = Date.now();
  const running = new Command(['sh', '-c', GUARDED, 'sh', command], {
    cwd,
    env: { ...process.env, ...env },
    takesInput: true,
    output: { to: 'pipes', drainMs: DRAIN_MS, onStdout: keep, onStderr: keep },
    kills: 'group',
    signal,
  });
  let longestGapMs = 0;
  const tick = (): void => {
    const now = Date.now();
    longestGapMs = Math.max(longestGapMs, now - tickedAt);
    tickedAt = now;
    running.input?.write('\n');
  };
  const ticking = setInterval(tick, TICK_MS);
  running.stopAfter(timeoutMs);
  const ending = await running.ended;
  clearInterval(ticking);
  if (ending.kind === 'not-started') throw ending.error;
  if (ending.kind === 'signalled' && Math.max(longestGapMs, Date.now() - tickedAt) >= FROZEN_AFTER_MS) {
    throw new Error('The worker stood still, so its command was killed.');
  }
  // A cut line could start in the middle of a secret.
  return {
    exitCode: ending.kind === 'exited' ? ending.exitCode : null,
    output: isCut ? output.replace(/^.*/, '') : output,
  };
}
