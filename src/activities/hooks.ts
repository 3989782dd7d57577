// Runs the config's hooks, on the worker or on the host.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { CommandResult } from '../drivers/types.js';
import { formatDuration, MAX_TIMER_MS } from '../model/duration.js';
import { HostUnreachable } from '../remote/errors.js';
import type { Guards } from './admission.js';
import { heartbeating } from './context.js';
import type { Fleet } from './fleet.js';

const TAIL_CHARACTERS = 600;
const LAST_OUTPUT_MS = 200;

export interface HookActivities {
  /** Gives what went wrong, if anything did. */
  runHooks(this: void, host: string, kind: Guards['hooks'][number], waves: string[]): Promise<string | undefined>;
}

async function runHere(
  command: string,
  cwd: string,
  env: object,
  timeoutMs: number,
  signal: AbortSignal,
): Promise<CommandResult> {
  signal.throwIfAborted();
  const child = spawn('sh', ['-c', command], {
    cwd,
    env: { ...process.env, ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
    detached: true,
  });
  let output = '';
  const keep = (text: string): string => (output = (output + text).slice(-TAIL_CHARACTERS));
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding('utf8').on('data', keep);
  const killGroup = (): void => void (child.pid && child.exitCode === null && process.kill(-child.pid, 'SIGKILL'));
  signal.addEventListener('abort', killGroup);
  // Not AbortSignal.timeout: inside AbortSignal.any, Node 20 collects it as garbage, and it never fires.
  const timer = setTimeout(killGroup, Math.min(timeoutMs, MAX_TIMER_MS));
  const closed = new Promise((resolve) => child.once('close', resolve));
  const [exitCode] = (await once(child, 'exit').finally(() => clearTimeout(timer))) as [number | null];
  signal.removeEventListener('abort', killGroup);
  // A daemon that the hook started may hold the pipes open for ever.
  await Promise.race([closed, sleep(LAST_OUTPUT_MS)]);
  for (const stream of [child.stdout, child.stderr]) stream.destroy();
  return { exitCode, output };
}

export function hookActivities(fleet: Fleet): HookActivities {
  return {
    runHooks: (host, kind, waves) =>
      heartbeating(async (signal) => {
        const site = fleet.site();
        const address = site.machine(host).address ?? '';
        const env = { WAVELOCK_HOST: host, WAVELOCK_ADDRESS: address, WAVELOCK_WAVES: waves.join(' ') };
        // What was drained last is put back first.
        for (const hook of kind === 'after' ? site.hooksOf(host).toReversed() : site.hooksOf(host)) {
          const command = hook[kind];
          if (command === undefined) continue;
          // Named by its place, since its text may hold a secret.
          const name = `The ${kind} hook (hooks[${site.config.hooks.indexOf(hook)}])`;
          try {
            const { exitCode, output } = await (hook.on === 'host'
              ? fleet.agent(host, signal).run(command, env, hook.timeout)
              : runHere(command, site.config.dir, env, hook.timeout, signal));
            signal.throwIfAborted();
            if (exitCode === 0) continue;
            const how =
              exitCode === null ? `was killed (its timeout is ${formatDuration(hook.timeout)})` : `exited ${exitCode}`;
            return `${name} ${how}${output.trim() ? `: ${output.trim().slice(-TAIL_CHARACTERS)}` : ''}`;
          } catch (error) {
            signal.throwIfAborted();
            if (!(error instanceof HostUnreachable)) throw error;
            return `${name} could not run: ${error.message}`;
          }
        }
        return undefined;
      }),
  };
}
