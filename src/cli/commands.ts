// Every command with its flags. Handlers live in a file for each group, and nothing heavy is imported here.
import { type Command, Option } from 'commander';
import { run } from './run.js';

function addServices(program: Command): void {
  program
    .command('up')
    .description('run embedded Temporal with its UI, a worker, and the console if the config has one')
    .option('--detach', 'run in the background, and return when ready')
    .option('--adopt', 'go on with the database in .wavelock, although another config has used it')
    .option('--fresh', 'set that database aside, and start with an empty one')
    .action(run(async () => (await import('./up.js')).up));
  program
    .command('down')
    .description('stop embedded Temporal and its worker; installs on hosts run on')
    .action(run(async () => (await import('./up.js')).down));
  program
    .command('worker')
    .description('run a worker alone')
    .action(run(async () => (await import('./worker.js')).worker));
  program
    .command('console')
    .description('serve the console, and print the link that signs you in')
    .option('--listen <address>', 'an IP address and port, in place of console.listen')
    .option('--hide-link', 'keep the secret link out of the output, as for a log')
    .addOption(new Option('--print-link', 'only print that link, and serve nothing').conflicts('hideLink'))
    .action(run(async () => (await import('./console.js')).serveConsole));
}

function addWaves(program: Command): void {
  const wave = program.command('wave').description('plan, run and steer patch waves');
  const waves = (): Promise<typeof import('./wave.js')> => import('./wave.js');
  wave
    .command('plan <file>')
    .description('show what it would do, and who holds what; claims and installs nothing')
    .option('--out <plan>', 'save the resolved plan, for approval and for --plan')
    .option('--html <file>', 'write it as a page for a change board')
    .action(run(async () => (await waves()).plan));
  for (const [name, description] of [
    ['start', 'start a wave, and return once its plan is claimed'],
    ['run', 'start a wave and watch it; Ctrl-C leaves it running'],
  ] as const) {
    wave
      .command(`${name} <file>`)
      .description(description)
      .option('--plan <plan>', 'install exactly what this saved plan has')
      .action(run(async () => (await waves())[name]));
  }
  wave
    .command('list')
    .description('list waves, newest first')
    .option('--since <duration>', 'how far back to look', '90d')
    .action(run(async () => (await waves()).list));
  wave
    .command('watch <name>')
    .description('follow a wave to its end')
    .action(run(async () => (await waves()).watch));
  wave
    .command('status <name>')
    .description('show where a wave stands, and what it waits for')
    .action(run(async () => (await waves()).status));
  wave
    .command('report <name>')
    .description('show every target of a wave')
    .option('--html <file>', 'write a self-contained page for a change ticket')
    .option('--csv <file>', 'write a spreadsheet')
    .action(run(async () => (await waves()).report));
  wave
    .command('review <name>')
    .description("show a wave's frozen plan and its digest, as an approver signs them")
    .action(run(async () => (await waves()).review));
  wave
    .command('retry <name>')
    .description('redo the hosts that need it, with the frozen plan, and watch')
    .option('--hosts <pattern>', 'only these')
    .option('--reason <text>', 'goes on record')
    .action(run(async () => (await waves()).retry));
  wave
    .command('rollback <name>')
    .description('put back the versions that a wave replaced, and watch; exits 1 if anything stays')
    .option('--hosts <pattern>', 'only these')
    .option('--dry-run', 'show what would go back and what cannot, and change nothing')
    .option('--reason <text>', 'goes on record')
    .option('--override', 'ignore windows and freezes; needs --reason, and allowOverride in the config')
    .action(run(async () => (await import('./rollback.js')).rollback));

  const steer = (usage: string, description: string, name: keyof typeof import('./steer.js')): Command =>
    wave
      .command(usage)
      .description(description)
      .option('--reason <text>', 'goes on record')
      .action(run(async () => (await import('./steer.js'))[name]));
  steer('pause <name>', 'start no more hosts; those that have started finish', 'pause');
  steer('resume <name>', 'go on after a pause', 'resume');
  steer('abort <name>', 'end the wave once the hosts that have started finish', 'abort').option(
    '--now',
    'do not wait for them; they still install, reboot and run their hooks',
  );
  steer('approve <name>', 'open the gate that waits', 'approve').option('--ring <n>', 'the gate of this ring, from 1');
  steer('skip <name> <host>', 'take a host out of the wave', 'skip');

  program
    .command('claims')
    .description('see who holds which host and patch')
    .command('list [host]')
    .description('list open claims')
    .action(run(async () => (await import('./claims.js')).list));
  program
    .command('reconcile [wave...]')
    .description("compare waves with the hosts' journals; exits 1 on a duplicate or an unread host")
    .option('--since <duration>', 'the waves of this period (default without names: 7d)')
    .action(run(async () => (await import('./reconcile.js')).reconcile));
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
  hosts
    .command('scan [pattern]')
    .description('read and store what hosts have and lack; changes only their package index; exits 1 if it misses one')
    .action(run(async () => (await import('./fleet.js')).scan));
  hosts
    .command('updates [pattern]')
    .description('what hosts are known to lack, the most urgent first; asks no host')
    .option('--csv <file>', 'write a spreadsheet')
    .action(run(async () => (await import('./fleet.js')).updates));
  hosts
    .command('exposed <id> [pattern]')
    .description("each host's next step for a CVE or an advisory; exits 1 unless all are fixed or not affected")
    .action(run(async () => (await import('./advisories.js')).exposed));
  hosts
    .command('status [pattern]')
    .description('across waves and scans: which hosts failed, are drained, are not back, are behind or owe a reboot')
    .action(run(async () => (await import('./hosts.js')).status));
  hosts
    .command('history <host>')
    .description('what was changed on a host, by which wave, and who asked and approved')
    .option('--since <duration>', 'how far back to look', '365d')
    .option('--csv <file>', 'write a spreadsheet')
    .action(run(async () => (await import('./history.js')).history));
  hosts
    .command('why <host>')
    .description('what a host is doing, or what it waits for')
    .action(run(async () => (await import('./hosts.js')).why));
  hosts
    .command('overlap')
    .description('which collections keep overlapping in past and scheduled waves; exits 1 unless that is declared')
    .option('--since <duration>', 'how far back to look', '90d')
    .action(run(async () => (await import('./overlap.js')).overlap));
  hosts
    .command('clear <host>')
    .description('after a repair by hand: free its limit slots and its reboot marker')
    .option('--reason <text>', 'goes on record')
    .action(run(async () => (await import('./hosts.js')).clear));
}

function addAdvisories(program: Command): void {
  program
    .command('advisories')
    .description("the CVE feeds of Debian and Ubuntu, and CISA's list of exploited ones")
    .command('sync')
    .description('have the worker fetch them; a feed that fails keeps its last good data, and exits 1')
    .option('--allow-shrink', 'take a feed that has lost over half its records')
    .action(run(async () => (await import('./advisories.js')).sync));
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
    .action(run(async () => (await import('./init/init.js')).init));
  program
    .command('doctor')
    .description('check the config, Temporal, the worker and every host; changes no host')
    .argument('[pattern]', 'check only these hosts')
    .option('--no-hosts', 'connect to no host')
    .action(run(async () => (await import('./doctor/doctor.js')).doctor));
}

function addDeploys(program: Command): void {
  const deploy = program.command('deploy').description('deploy a service, one request at a time');
  deploy
    .command('run <service> [version]')
    .description('deploy unless that version is live, and wait for the outcome')
    .addOption(new Option('--when-busy <choice>', 'if another request holds the lock').choices(['wait', 'exit']))
    .option('--source <text>', 'who asks, for the history (default: the CI run, or the user and machine)')
    .option('--replace-gradual', 'overwrite a gradual deployment')
    .action(run(async () => (await import('./deploy.js')).request));
  deploy
    .command('rollback <service> [version]')
    .description('go back to that version or the last good one, and keep the bad one from coming back')
    .option('--reason <text>', 'for the history, and shown to whoever is turned away')
    .option('--source <text>', 'who asks, for the history (default: the CI run, or the user and machine)')
    .option('--replace-gradual', 'overwrite a gradual deployment')
    .action(run(async () => (await import('./deploy.js')).rollback));
  deploy
    .command('history <service>')
    .description('list the latest requests with their sources and outcomes')
    .option('--since <duration>', 'list every request of this period, from the records')
    .action(run(async () => (await import('./deploy.js')).history));
  deploy
    .command('logs <service> [request-id]')
    .description("fetch a request's output from the worker (default: that of the latest attempt)")
    .action(run(async () => (await import('./deploy.js')).logs));
  deploy
    .command('pause <service>')
    .description('refuse every request but rollbacks, until resumed')
    .option('--reason <text>', 'shown to whoever is refused')
    .action(run(async () => (await import('./deploy.js')).pause));
  deploy
    .command('resume <service>')
    .description('accept requests again')
    .option('--reason <text>', "for the worker's log")
    .action(run(async () => (await import('./deploy.js')).resume));
  deploy
    .command('adopt <service>')
    .description("after a rename of taskQueue: take over the service's history, pause and lock")
    .requiredOption('--from <queue>', 'the former task queue')
    .action(run(async () => (await import('./deploy.js')).adopt));
  deploy
    .command('verify <service>')
    .description('check that the last scheduled slot had one clean run, and that nothing competes')
    .option('--wait', 'wait for the next slot, and check that')
    .action(run(async () => (await import('./deploy-verify.js')).verify));

  const schedules = program.command('schedules').description('the Temporal Schedules of deploys and recurring waves');
  schedules
    .command('sync')
    .description('create, update and remove them to match the config')
    .option('--adopt-from <queue>', 'after a rename of taskQueue: take over the schedules of the former one')
    .action(run(async () => (await import('./schedules.js')).sync));
  schedules
    .command('list')
    .description('show their state and next starts')
    .option('--next <count>', 'how many starts to show (default: 5)')
    .action(run(async () => (await import('./schedules.js')).list));
}

export function addCommands(program: Command): void {
  addFirstUse(program);
  addServices(program);
  addWaves(program);
  addHosts(program);
  addAdvisories(program);
  addTriggers(program);
  addDeploys(program);
}
