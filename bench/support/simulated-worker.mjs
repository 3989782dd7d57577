// `wavelock up` in the current folder, with simulated hosts that answer at once. All above the hosts is the product.
import { setImmediate } from 'node:timers/promises';
import { embeddedCluster } from '../../dist/platform/temporal/cluster.js';
import { loadConfig } from '../../dist/platform/config/load.js';
import { becomeInstance } from '../../dist/platform/temporal/embedded/instance.js';
import { superviseServer } from '../../dist/platform/temporal/embedded/server.js';
import { startWorker } from '../../dist/worker.js';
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
  installs = 0;
  reboots = 0;
  entries = [];

  constructor(key, installation) {
    this.number = Number(/\d+/.exec(key)[0]);
    this.stamp = { host: key, installation };
    // The worker calls these on an object that it derives from this one, which would get the counts.
    this.install = this.install.bind(this);
    this.requestReboot = this.requestReboot.bind(this);
  }

  get owesReboot() {
    return this.number % REBOOTING_ONE_IN === 0 && this.installs > 0 && this.reboots === 0;
  }

  note(job, entry) {
    this.entries.push({ ...this.stamp, job, at: new Date().toISOString(), bootId: `boot-${this.reboots}`, ...entry });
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
      for (const { key: patch, wave, chain } of items) {
        this.installs += 1;
        for (const event of ['attempt', 'install']) this.note(job, { event, patch, wave, chain });
        this.note(job, { event: 'result', patch, wave, chain, outcome: 'installed' });
      }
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
    this.note(job, { event: 'reboot', waves });
    this.reboots += 1;
    return 'requested';
  }

  async journal() {
    const entries = this.entries.map((it) =>
      it.event === 'result' ? { ...it, packages: securitySet(this.number) } : it,
    );
    return { ...(await this.facts()), entries };
  }
}

const hosts = new Map();
const pool = {
  open({ key }, { installation }) {
    if (!hosts.has(key)) hosts.set(key, new SimulatedHost(key, installation));
    return hosts.get(key);
  },
  close: async () => undefined,
};

process.on('message', () => {
  const count = (fits) => [...hosts.values()].filter(fits).length;
  process.send({
    installedOnce: count(({ installs }) => installs === 1),
    wronglyRebooted: count(({ number, reboots }) => reboots !== (number % REBOOTING_ONE_IN === 0 ? 1 : 0)),
  });
});

const config = loadConfig();
const announce = becomeInstance(config);
const server = await superviseServer(config, console.error);
try {
  const worker = await startWorker(undefined, embeddedCluster(config.embedded), pool);
  process.send(announce());
  await worker.stopped;
} finally {
  await server.stop();
  process.disconnect();
}
