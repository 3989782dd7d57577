// A hook on the worker must end with that worker, and spare what it has started on purpose.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { isAlive, refOf } from '../../src/platform/processes/process-ref.js';
import { runShellCommand } from '../../src/platform/processes/shell-command.js';
import { Project, ROOT, until } from '../support/project.js';

const MODULE = join(ROOT, 'dist/platform/processes/shell-command.js');

const project = new Project();
afterAll(() => project.close());

async function processIn(file: string) {
  const path = join(project.dir, file);
  return refOf((await until(() => existsSync(path) && Number(readFileSync(path, 'utf8')))) as number);
}

describe.concurrent('a shell command', () => {
  test.for(['SIGKILL', 'SIGSTOP'] as const)('is killed, with its children, when its worker gets %s', async (signal) => {
    const script = `
      const { runShellCommand } = await import(process.argv[1]);
      await runShellCommand('sleep 100 & echo $! >${signal}; wait', '.', {}, 100_000, new AbortController().signal);`;
    const worker = project.spawn(process.execPath, ['--input-type=module', '-e', script, MODULE]);
    const child = await processIn(signal);
    expect(isAlive(child)).toBe(true);
    worker.child.kill(signal);
    await until(() => !isAlive(child));
    worker.child.kill('SIGCONT');
    // One that wakes up must not take the kill for a verdict on the host.
    if (signal === 'SIGSTOP') expect((await worker.ended).stderr).toContain('stood still');
  });

  test('gives no verdict if its worker freezes while starting it', async () => {
    // The worker stops itself as soon as the process exists, before spawn() has returned.
    const script = `
      const { ChildProcess } = await import('node:child_process');
      const { spawn } = ChildProcess.prototype;
      ChildProcess.prototype.spawn = function (options) {
        const result = spawn.call(this, options);
        process.kill(process.pid, 'SIGSTOP');
        return result;
      };
      const { runShellCommand } = await import(process.argv[1]);
      await runShellCommand('sleep 100 & echo $! >early; wait', '.', {}, 100_000, new AbortController().signal);`;
    const worker = project.spawn(process.execPath, ['--input-type=module', '-e', script, MODULE]);
    const child = await processIn('early');
    await until(() => !isAlive(child));
    worker.child.kill('SIGCONT');
    expect((await worker.ended).stderr).toContain('stood still');
  });

  test('may run for longer than a frozen worker is given, and its daemon outlives it', async () => {
    const run = (command: string) => runShellCommand(command, project.dir, {}, 60_000, new AbortController().signal);
    await run('sleep 30 >/dev/null 2>&1 & echo $! >daemon');
    const daemon = await processIn('daemon');
    expect(await run('sleep 12; cat; echo done; exit 3')).toEqual({ exitCode: 3, output: 'done\n' });
    expect(isAlive(daemon)).toBe(true);
    process.kill(daemon.pid);
  });
});
