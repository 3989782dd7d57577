// The `wave` commands that start waves and read them.
import { basename, resolve } from 'node:path';
import { listAllWaves, reportOfAnyAge } from '../patching/client/history.js';
import type { StartOptions, Waves } from '../patching/client/waves.js';
import type { WaveInput } from '../patching/planning/wave-schema.js';
import type { WaveReport } from '../patching/report/documents.js';
import { listText, outputText, summaryText, targetsText } from '../patching/report/waves.js';
import type { WaveStatus } from '../patching/rules/snapshot.js';
import { messageOf, WavelockError } from '../platform/rules/errors.js';
import { connectWaves } from './connect-waves.js';
import { linkToWave } from './links.js';
import { sinceOf } from '../platform/since.js';
import { progressDisplay } from './progress.js';
import type { Cli, Result } from './run.js';
import { save } from './save.js';

/** Files are read before Temporal is touched, so that a typo starts no server. */
async function readFiles(file: string, planFile?: string): Promise<[WaveInput, StartOptions]> {
  const input = (await import('../patching/planning/wave-file.js')).readWaveFile(file);
  return [
    input,
    planFile === undefined ? {} : { plan: (await import('../patching/planning/plan-file.js')).readPlanFile(planFile) },
  ];
}

function linked(report: WaveReport, url: string | undefined): Result {
  return { json: { ...report, url }, text: url ? `${summaryText(report)}\nIn a browser: ${url}` : summaryText(report) };
}

async function summary(cli: Cli, waves: Waves, name: string, isGood: (status: WaveStatus) => boolean): Promise<Result> {
  const report = await (cli.json ? waves.status(name) : waves.brief(name));
  return { ...linked(report, await linkToWave(cli, waves, name)), exitCode: isGood(report.status) ? 0 : 1 };
}

export async function watchToEnd(cli: Cli, waves: Waves, name: string): Promise<Result> {
  const url = await linkToWave(cli, waves, name);
  if (url) cli.say(`In a browser: ${url}`);
  const display = progressDisplay(cli);
  try {
    await waves.wait(name, display.show);
  } finally {
    display.clear();
  }
  return summary(cli, waves, name, (status) => status === 'succeeded');
}

async function startShowingSlowHosts(cli: Cli, waves: Waves, input: WaveInput, options: StartOptions): Promise<void> {
  const display = progressDisplay(cli);
  try {
    await waves.start(input, {
      ...options,
      onProgress: (progress) => progress.active?.length > 0 && display.show(progress),
    });
  } finally {
    display.clear();
  }
}

export function leaveOnInterrupt(cli: Cli, name: string): void {
  process.once('SIGINT', () => {
    const message = `Wave ${name} goes on. "wavelock wave watch ${name}" follows it, and "wavelock wave abort ${name}" ends it.`;
    if (cli.json) console.log(JSON.stringify({ error: { type: 'Interrupted', message } }, null, 2));
    cli.say(`\n${message}`);
    process.exit(130);
  });
}

export async function plan(cli: Cli, file: string, { out, html }: { out?: string; html?: string }): Promise<Result> {
  if (out !== undefined && html !== undefined && resolve(out) === resolve(html)) {
    throw new WavelockError('InvalidInput', `--out and --html both name ${out}. Give each a file of its own.`);
  }
  const [input] = await readFiles(file);
  const { report, saved } = await (await connectWaves(cli, 'worker')).plan(input);
  if (out !== undefined) {
    save(out, (await import('../patching/planning/plan-file.js')).planText(saved, out));
    cli.say(`The plan is saved as ${out}, with the digest ${saved.digest}.`);
    cli.say(`To run exactly that: wavelock wave start ${file} --plan ${out}`);
  }
  if (html !== undefined) {
    save(html, (await import('../patching/report/plan/html.js')).renderPlanHtml(report, out && basename(out)));
    cli.say(`Wrote ${html}`);
  }
  return { json: report, text: (await import('../patching/report/plan/text.js')).planSummary(report, out) };
}

export async function start(cli: Cli, file: string, options: { plan?: string }): Promise<Result> {
  const [input, startOptions] = await readFiles(file, options.plan);
  const waves = await connectWaves(cli, 'worker');
  await startShowingSlowHosts(cli, waves, input, startOptions);
  return summary(cli, waves, input.name, (status) => status !== 'failed' && status !== 'aborted');
}

export async function run(cli: Cli, file: string, options: { plan?: string }): Promise<Result> {
  const [input, startOptions] = await readFiles(file, options.plan);
  const waves = await connectWaves(cli, 'worker');
  leaveOnInterrupt(cli, input.name);
  cli.say(`${input.name}: probing hosts and claiming targets`);
  await startShowingSlowHosts(cli, waves, input, startOptions);
  return watchToEnd(cli, waves, input.name);
}

export async function retry(
  cli: Cli,
  name: string,
  { hosts, reason }: { hosts?: string; reason?: string },
): Promise<Result> {
  const waves = await connectWaves(cli, 'worker');
  leaveOnInterrupt(cli, name);
  await waves.retry(name, hosts, { reason });
  return watchToEnd(cli, waves, name);
}

export async function watch(cli: Cli, name: string): Promise<Result> {
  const waves = await connectWaves(cli, 'server');
  leaveOnInterrupt(cli, name);
  return watchToEnd(cli, waves, name);
}

export async function status(cli: Cli, name: string): Promise<Result> {
  const waves = await connectWaves(cli, 'server');
  const reading = reportOfAnyAge(waves, name, cli.json ? 'status' : 'brief');
  return linked(...(await Promise.all([reading, linkToWave(cli, waves, name)])));
}

export async function report(cli: Cli, name: string, { html, csv }: { html?: string; csv?: string }): Promise<Result> {
  const waves = await connectWaves(cli, 'server');
  const json = await reportOfAnyAge(waves, name, 'report');
  if (csv !== undefined) save(csv, (await import('../patching/report/csv.js')).renderCsv(json));
  if (html !== undefined) {
    const reconciled = await waves
      .reconcile({ waves: [name] })
      .catch((error) => void cli.say(`Not reconciled: ${messageOf(error)}`));
    save(html, (await import('../patching/report/html.js')).renderHtml(json, reconciled));
  }
  const files = [html, csv].filter((file) => file !== undefined);
  const parts = files.length > 0 ? [`Wrote ${files.join(' and ')}`] : [targetsText(json), outputText(json)];
  return { json, text: [...parts, summaryText(json)].filter(Boolean).join('\n\n') };
}

export async function review(cli: Cli, name: string): Promise<Result> {
  const waves = await connectWaves(cli, 'server');
  const { readFrozenPlan } = await import('../patching/client/approvals.js');
  const plan = await readFrozenPlan(waves.site, waves.pages, name);
  const { planApproval } = await waves.snapshot(name);
  const text = (await import('../patching/report/approvals.js')).frozenPlanText(plan, planApproval);
  return { json: { ...plan, planApproval }, text };
}

export async function list(cli: Cli, options: { since: string }): Promise<Result> {
  const since = Date.now() - sinceOf(options.since);
  const json = await listAllWaves(await connectWaves(cli, 'server'), since);
  for (const warning of json.warnings ?? []) cli.say(`Warning: ${warning}`);
  return { json, text: listText(json.waves) };
}
