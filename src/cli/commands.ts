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

function addHosts(program: Command): void {
  const hosts = program.command('hosts').description('look at the machines of the inventory');
  const offline = (name: string, description: string): Command =>
    hosts
      .command(name)
      .description(description)
      .option(
        '-i, --inventory <file>',
        "a file or folder to read instead of the config's; may be repeated",
        (file: string, files: string[] = []) => [...files, file],
      );
  offline('list [pattern]', 'list machines with their keys and names, and ambiguous rows').action(
    run(async () => (await import('./inventory.js')).list),
  );
  offline('resolve <name...>', 'show which machine each name means').action(
    run(async () => (await import('./inventory.js')).resolve),
  );
}

function addTriggers(program: Command): void {
  const triggers = program.command('triggers').description('find and remove the schedulers that deploy a service');
  triggers
    .command('scan <path...>')
    .description('list the schedules in files and folders; needs no config and no Temporal')
    .action(run(async () => (await import('./triggers-scan.js')).scan));
  triggers
    .command('list <service>')
    .description('list what may deploy a service, in files and live; exits 1 if anything competes')
    .action(run(async () => (await import('./triggers.js')).list));
  triggers
    .command('remove <service> <id...>')
    .description('take triggers out, then read their live sources again')
    .option('--dry-run', 'check the IDs and the edits, and change nothing')
    .action(run(async () => (await import('./triggers.js')).remove));
}

function addFirstUse(program: Command): void {
  program
    .command('init')
    .description('write a starter config and a first wave; never overwrites')
    .option('-i, --inventory <file...>', 'use these files or folders instead of looking for an inventory')
    .action(run(async () => (await import('./init.js')).init));
  program
    .command('doctor')
    .description('check the config, Temporal, the worker and every host; changes no host')
    .argument('[pattern]', 'check only these hosts')
    .option('--no-hosts', 'connect to no host')
    .action(run(async () => (await import('./doctor.js')).doctor));
}

export function addCommands(program: Command): void {
  addFirstUse(program);
  addServices(program);
  addHosts(program);
  addTriggers(program);
}
