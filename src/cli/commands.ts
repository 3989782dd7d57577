// Every command with its flags. Handlers live in a file for each group, and nothing heavy is imported here.
import type { Command } from 'commander';
import { run } from './run.js';

function addServices(program: Command): void {
  program
    .command('up')
    .description('run embedded Temporal with its UI, and a worker')
    .option('--detach', 'run in the background, and return when ready')
    .action(run(async () => (await import('./up.js')).up));
  program
    .command('down')
    .description('stop embedded Temporal and its worker; installs on hosts run on')
    .action(run(async () => (await import('./up.js')).down));
  program
    .command('worker')
    .description('run a worker alone')
    .action(run(async () => (await import('./worker.js')).worker));
}

export function addCommands(program: Command): void {
  addServices(program);
}
