// Hosts that answer at once. Each keeps its journal in a file, so that all workers see the same host.
import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { hostNumbered } from './made-up-fleet.mjs';

const PACKAGES = 100;
const REBOOTING_ONE_IN = 10;

/** No two hosts have the same list, which is the worst case for storing them. */
const securitySet = (number) =>
  Array.from({ length: PACKAGES }, (_, index) => ({
    name: `libexample${index}-common`,
    from: `2.${index}.${index === 0 ? number : 1}-1+deb12u1`,
    to: `2.${index}.99999-1+deb12u2`,
  }));

class SimulatedHost {
  constructor(folder, key, installation) {
    this.file = join(folder, key);
    this.number = Number(/\d+/.exec(key)[0]);
    this.stamp = { host: key, installation };
  }

  get entries() {
    return existsSync(this.file) ? readFileSync(this.file, 'utf8').trim().split('\n').map(JSON.parse) : [];
  }

  get installs() {
    return this.entries.filter(({ event }) => event === 'install').length;
  }

  get reboots() {
    return this.entries.filter(({ event }) => event === 'reboot').length;
  }

  get owesReboot() {
    return this.number % REBOOTING_ONE_IN === 0 && this.installs > 0 && this.reboots === 0;
  }

  /** In one write, so that a worker which is killed leaves no job half done. */
  note(job, entries) {
    const stamp = { ...this.stamp, job, at: new Date().toISOString(), bootId: `boot-${this.reboots}` };
    appendFileSync(this.file, entries.map((entry) => `${JSON.stringify({ ...stamp, ...entry })}\n`).join(''));
  }

  async facts() {
    const state = { rebooting: false, unfinished: false, broken: [], warnings: [] };
    const identity = { bootId: `boot-${this.reboots}`, machine: this.stamp.host, os: 'debian 12', driver: 'apt' };
    return { ...identity, ...state, reboot: this.owesReboot ? 'needed' : 'not-needed' };
  }

  async activity() {
    return { working: false, unfinished: false };
  }

  async probe(requests) {
    const key = `security@${this.number.toString(16).padStart(16, '0')}`;
    const finding =
      this.installs > 0 ? { state: 'present', key } : { state: 'needed', key, packages: securitySet(this.number) };
    return { facts: await this.facts(), findings: requests.map(() => finding) };
  }

  async scan() {
    // A real host lets the worker's other work run while it is asked.
    await setImmediate();
    const { packages, updates } = hostNumbered(this.number);
    const finding = { state: 'needed', packages: updates };
    const facts = { ...(await this.facts()), staleServices: [] };
    return { facts, clock: 0, packages, all: finding, security: finding, advice: new Map() };
  }

  async contents() {
    const { facts, clock, packages } = await this.scan();
    return { facts, clock, packages };
  }

  /** A retry rejoins its job. There is no fresh check, so any other job counts as a second install. */
  async install(job, items) {
    if (!this.entries.some((entry) => entry.job === job)) {
      const events = [{ event: 'attempt' }, { event: 'install' }, { event: 'result', outcome: 'installed' }];
      this.note(
        job,
        items.flatMap(({ key: patch, wave, chain }) => events.map((it) => ({ ...it, patch, wave, chain }))),
      );
    }
    const result = {
      outcome: 'installed',
      packages: securitySet(this.number),
      attempted: true,
      needsReboot: this.owesReboot,
    };
    return { facts: await this.facts(), results: items.map(() => result) };
  }

  async requestReboot(job, bootId, waves) {
    if (bootId !== `boot-${this.reboots}`) return 'already';
    this.note(job, [{ event: 'reboot', waves }]);
    return 'requested';
  }

  async journal() {
    const entries = this.entries.map((it) =>
      it.event === 'result' ? { ...it, packages: securitySet(this.number) } : it,
    );
    return { ...(await this.facts()), entries };
  }
}

export function simulatedPool(dir) {
  const folder = join(dir, 'journals');
  mkdirSync(folder, { recursive: true });
  return {
    open: ({ key }, { installation }) => new SimulatedHost(folder, key, installation),
    close: async () => undefined,
  };
}

/** By the hosts' own journals. */
export function countWork(dir) {
  const folder = join(dir, 'journals');
  const hosts = readdirSync(folder).map((key) => new SimulatedHost(folder, key));
  const count = (fits) => hosts.filter(fits).length;
  return {
    installedOnce: count(({ installs }) => installs === 1),
    wronglyRebooted: count(({ number, reboots }) => reboots !== (number % REBOOTING_ONE_IN === 0 ? 1 : 0)),
  };
}

export const hostsBegun = (dir) => readdirSync(join(dir, 'journals')).length;
