import { createHash } from 'node:crypto';
import { MAX_TIMER_MS } from '../platform/rules/duration.js';
import { WavelockError } from '../platform/rules/errors.js';
import { redactOutput } from '../platform/secret-forms.js';
import { hangsAfterLogin, HostUnreachable } from './errors.js';
import { Answer } from './protocol/answer.js';
import { parseJournal } from './protocol/journal.js';
import { type Item, type Job, type Operation, type Stamp, type Waits, wholeSeconds } from './protocol/operation.js';
import { adviceIn, contentsIn, lacksLabels, packagesIn } from './protocol/scan.js';
import type {
  Author,
  HostActivity,
  HostFacts,
  InstallItem,
  InstallReport,
  Journal,
  PatchRequest,
  Probe,
  RestartReport,
} from './rules/facts.js';
import type { HostContents, HostScan, InUse } from './rules/scan.js';
import { allowedRestarts, type RestartGroup } from './rules/services.js';
import type { Reply } from './transport.js';
import type { CommandResult, HostClient, HostClientOptions } from './types.js';

const MINUTE_MS = 60_000;
/** An ordinary run of unattended-upgrades can take half of this. */
const MANAGER_WAIT_MS = 60 * MINUTE_MS;
/** A probe can read beside a running manager, and waits only where that gets in its way. */
const PROBE_MANAGER_WAIT_MS = 5 * MINUTE_MS;
const REBOOT_WAIT_MS = 5 * MINUTE_MS;
const ACTIVITY_MS = 20_000;
const QUICK_MS = 2 * MINUTE_MS;
/** For each step of a probe: an index refresh over a slow link, or a first search of Windows Update. */
const PROBE_MS = 30 * MINUTE_MS;
const HOOK_OUTPUT_CHARACTERS = 4000;
const LAST_WORDS_CHARACTERS = 400;

const ALL: PatchRequest = { patch: { kind: 'set', name: 'all' } };
const SECURITY: PatchRequest = { patch: { kind: 'set', name: 'security' } };

export type Channel = (operation: Operation, waits: Waits, timeoutMs?: number) => Promise<Reply>;

const beyond = (commandMs: number): number => Math.min(commandMs + QUICK_MS, MAX_TIMER_MS);

/** sudo-rs signs its errors with its own name in some releases, and as sudo in others. */
export const isFromSudo = (stderr: string): boolean => /\bsudo(-rs)?: /.test(stderr);

/** The same for every kind of host: the scripts behind the channel differ, and their answers do not. */
export class ScriptHostClient implements HostClient {
  constructor(
    private readonly host: string,
    private readonly channel: Channel,
    private readonly options: HostClientOptions,
  ) {}

  async probe(requests: readonly PatchRequest[]): Promise<Probe> {
    const items = this.withConfig(requests);
    const { securitySources } = this.options;
    const answer = await this.ask({ name: 'probe', items, securitySources }, PROBE_MS);
    const facts = this.factsIn(answer);
    return {
      facts,
      findings: items.map((item, index) => answer.finding(index + 1, item, item.command?.reboot)),
      ...(answer.has('refreshed-at') && { refreshedAt: Number(answer.one('refreshed-at')) }),
      ...(answer.has('installed') && { contents: contentsIn(answer, facts), offers: packagesIn(answer, 'offered') }),
    };
  }

  async scan(): Promise<HostScan | InUse> {
    const items = this.withConfig([ALL, SECURITY]);
    const answer = await this.ask({ name: 'scan', items, securitySources: this.options.securitySources }, PROBE_MS);
    const contents = this.contentsIn(answer);
    if ('inUseBy' in contents) return contents;
    const findings = { all: answer.finding(1, ALL), security: answer.finding(2, SECURITY) };
    const noAdvice = answer.one('no-advice');
    const complaint = noAdvice && redactOutput(noAdvice, this.options.secretNames ?? []).trim();
    return {
      ...contents,
      ...findings,
      advice: adviceIn(answer),
      lacksLabels: lacksLabels(answer),
      noAdvice: complaint,
    };
  }

  async contents(): Promise<HostContents | InUse> {
    return this.contentsIn(await this.ask({ name: 'contents' }, QUICK_MS));
  }

  async install(job: string, items: readonly InstallItem[]): Promise<InstallReport> {
    const request = { items: this.withConfig(items), securitySources: this.options.securitySources };
    const answer = await this.ask({ name: 'install', ...this.job(job), ...request });
    return { facts: this.factsIn(answer), results: items.map((item, index) => answer.result(index + 1, item)) };
  }

  async download(job: string, items: readonly InstallItem[]): Promise<Probe> {
    const request = { items: this.withConfig(items), securitySources: this.options.securitySources };
    const answer = await this.ask({ name: 'download', ...this.job(job), ...request });
    return { facts: this.factsIn(answer), findings: items.map((item, index) => answer.finding(index + 1, item)) };
  }

  async restartServices(
    job: string,
    chosen: readonly RestartGroup[],
    authors: readonly Author[],
  ): Promise<RestartReport> {
    // They come from a workflow's history, and the config may have changed since.
    const groups = allowedRestarts(chosen, this.options.neverRestart ?? []);
    const waves = authors.map(({ wave, chain }) => ({ wave, chain }));
    const answer = await this.ask({ name: 'restart', ...this.job(job), groups, waves });
    return { facts: this.factsIn(answer), restarted: answer.words('restarted') };
  }

  async requestReboot(job: string, bootId: string, authors: readonly Author[]): Promise<'requested' | 'already'> {
    const waves = authors.map(({ wave, chain }) => ({ wave, chain }));
    const names = waves.map(({ wave }) => wave).join(', ');
    const requester = `wave ${names} (${this.options.installation})`.replace(/\s+/g, ' ');
    const reply = await this.send({ name: 'reboot', stamp: this.stamp(job), bootId, waves, requester });
    const answer = this.answerIn(reply);
    if (answer.has('refused')) {
      throw new WavelockError(
        'Failed',
        `${this.host} refused to reboot: ${answer.one('refused')}. ` +
          `Reboot it by hand, or run \`wavelock hosts clear ${this.host}\`.`,
      );
    }
    // The reboot may well take the connection before the script ends.
    if (answer.has('requested')) return 'requested';
    this.requireEnd(answer, reply);
    if (answer.has('already')) return 'already';
    throw new WavelockError(
      'Busy',
      `${this.host} was not rebooted, because ${answer.one('busy')} is running. Let that finish, then try again.`,
    );
  }

  async facts(timeoutMs: number = QUICK_MS): Promise<HostFacts> {
    return this.factsIn(await this.ask({ name: 'facts' }, timeoutMs));
  }

  async activity(): Promise<HostActivity> {
    return (await this.ask({ name: 'activity' }, ACTIVITY_MS)).activity();
  }

  async setUnfinished(unfinished: boolean, drained = false): Promise<void> {
    await this.ask({ name: 'unfinished', unfinished, drained }, QUICK_MS);
  }

  async clear(): Promise<void> {
    await this.ask({ name: 'clear' }, QUICK_MS);
  }

  async run(command: string, env: Readonly<Record<string, string>>, timeoutMs: number): Promise<CommandResult> {
    const answer = await this.ask({ name: 'run', command, env, timeoutMs }, beyond(timeoutMs));
    const exit = answer.one('exit') ?? '';
    if (!/^(-?\d+|timeout)$/.test(exit)) throw answer.invalid('exit code');
    return { exitCode: exit === 'timeout' ? null : Number(exit), output: answer.output(HOOK_OUTPUT_CHARACTERS) };
  }

  async passes(command: string, timeoutMs: number): Promise<boolean> {
    return (await this.ask({ name: 'test', command, timeoutMs }, beyond(timeoutMs))).one('exit') === '0';
  }

  async journal(): Promise<Journal> {
    const answer = await this.ask({ name: 'journal' }, QUICK_MS);
    return { ...answer.identity(), entries: parseJournal(this.host, answer.all('entry')) };
  }

  private job(job: string): Job {
    const stamp = this.stamp(job);
    // Another installation, or another key of this machine, may use the same job ID for other work.
    const hash = createHash('sha256').update(JSON.stringify(stamp)).digest('hex').slice(0, 16);
    const folder = `${job.replace(/[^A-Za-z\d]+/g, '_').slice(0, 40)}-${hash}`;
    return { stamp, folder };
  }

  private factsIn(answer: Answer): HostFacts {
    return answer.facts(this.options.neverRestart);
  }

  private contentsIn(answer: Answer): HostContents | InUse {
    const inUseBy = answer.one('in-use');
    return inUseBy === undefined ? contentsIn(answer, this.factsIn(answer)) : { inUseBy };
  }

  private stamp(job: string): Stamp {
    return { job, host: this.host, installation: this.options.installation };
  }

  private withConfig(requests: readonly Item[]): Item[] {
    const { commandPatches } = this.options;
    const binding = this.options.exclusions?.() ?? [];
    return requests.map((request) => {
      const { kind, name } = request.patch;
      if (kind !== 'command') return { ...request, exclude: [...binding, ...(request.exclude ?? [])] };
      if (Object.hasOwn(commandPatches, name)) return { ...request, command: commandPatches[name] };
      throw new WavelockError('InvalidConfig', `The worker's config has no command patch ${name}. Add it again.`);
    });
  }

  private send(operation: Operation, timeoutMs?: number): Promise<Reply> {
    const { managerMs = MANAGER_WAIT_MS, rebootMs = REBOOT_WAIT_MS } = this.options.waits ?? {};
    const allowedMs = ['probe', 'scan'].includes(operation.name)
      ? Math.min(managerMs, PROBE_MANAGER_WAIT_MS)
      : managerMs;
    const waits = { managerSeconds: wholeSeconds(allowedMs), rebootSeconds: wholeSeconds(rebootMs) };
    return this.channel(operation, waits, timeoutMs);
  }

  private async ask(operation: Operation, timeoutMs?: number): Promise<Answer> {
    const reply = await this.send(operation, timeoutMs);
    const answer = this.answerIn(reply);
    this.requireEnd(answer, reply);
    return answer;
  }

  private answerIn({ stdout }: Reply): Answer {
    return new Answer(this.host, stdout, this.options.secretNames);
  }

  private requireEnd(answer: Answer, { greeted, stdout, stderr, timedOutAfterMs }: Reply): void {
    if (greeted && answer.has('end')) return;
    if (greeted && answer.has('unwritable')) throw answer.unwritable();
    if (greeted && timedOutAfterMs !== undefined) throw hangsAfterLogin(this.host, timedOutAfterMs, true);
    const lastLine = (text: string): string =>
      (
        redactOutput(text, this.options.secretNames ?? [])
          .trim()
          .split(/\r?\n/)
          .at(-1) ?? ''
      ).replace(/\.$/, '');
    const fail = (message: string, cure: 'waiting' | 'a person'): never => {
      throw new HostUnreachable(`${this.host} ${message}`, { lasting: cure === 'a person', mayHaveRun: greeted });
    };
    if (greeted && answer.has('error')) {
      const words = [answer.one('error') ?? '', answer.output(LAST_WORDS_CHARACTERS)].map(lastLine);
      fail(`cannot be used: ${words.filter(Boolean).join(': ')}.`, 'a person');
    }
    if (greeted && answer.has('trouble')) fail(`gave no answer: ${lastLine(answer.one('trouble') ?? '')}.`, 'waiting');
    if (greeted) fail(`stopped answering: ${lastLine(stderr) || 'the connection was closed'}. Jobs run on.`, 'waiting');
    if (isFromSudo(stderr)) {
      fail(
        `does not let us become root: ${lastLine(stderr)}. Allow sudo without a password, or log in as root.`,
        'a person',
      );
    }
    fail(
      `ran no shell for us: ${lastLine(stderr) || lastLine(stdout) || 'it said nothing'}. Check the login.`,
      'waiting',
    );
  }
}
