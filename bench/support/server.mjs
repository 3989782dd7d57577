// A Temporal server with a real cluster's defaults, on SQLite and loopback.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, Connection } from '@temporalio/client';
import { SEARCH_ATTRIBUTES } from '../../dist/platform/rules/search.js';
import { findTemporal } from '../../dist/platform/temporal/embedded/binary.js';
import { freePorts, inRepo } from './project.mjs';

const DEFAULTS = JSON.parse(readFileSync(inRepo('test/support/cluster-defaults.json'), 'utf8'));
const SETTINGS = [
  ...['journal_mode=WAL', 'synchronous=FULL'].flatMap((pragma) => ['--sqlite-pragma', pragma]),
  ...Object.entries(DEFAULTS).flatMap(([key, value]) => ['--dynamic-config-value', `${key}=${value}`]),
  ...Object.values(SEARCH_ATTRIBUTES).flatMap((name) => ['--search-attribute', `${name}=Keyword`]),
];
/** The server publishes its counters once a second. */
const METRICS_LAG_MS = 2000;

export class Server {
  async start(dir) {
    const { port, uiPort: metricsPort } = await freePorts();
    this.address = `127.0.0.1:${port}`;
    this.metricsUrl = `http://127.0.0.1:${metricsPort}/metrics`;
    this.databaseFile = join(dir, 'temporal.db');
    const args = [
      'server',
      'start-dev',
      '--headless',
      '--ip',
      '127.0.0.1',
      '--port',
      port,
      '--metrics-port',
      metricsPort,
    ];
    args.push('--db-filename', this.databaseFile, '--log-level', 'never', ...SETTINGS);
    const options = { stdio: 'ignore', env: { GOGC: '300', ...process.env }, detached: true };
    this.process = spawn(await findTemporal(console.error), args, options);
    this.client = new Client({ connection: await Connection.connect({ address: this.address, connectTimeout: '1m' }) });
    const isUp = () => this.client.workflow.count().then(Boolean, () => false);
    while (!(await isUp())) {
      assert.equal(this.process.exitCode, null, 'The Temporal server has ended.');
      await sleep(200);
    }
  }

  /** The Actions so far by their type, from the metric `action`, which Temporal offers for estimating a Cloud bill. */
  async actions() {
    await sleep(METRICS_LAG_MS);
    const counts = {};
    const metrics = await (await fetch(this.metricsUrl)).text();
    for (const [, labels, count] of metrics.matchAll(/^action\{(.*namespace="default".*)\} (\S+)$/gm)) {
      const [, type] = /action_type="([^"]*)"/.exec(labels);
      counts[type] = (counts[type] ?? 0) + Number(count);
    }
    return counts;
  }

  async close() {
    await this.client?.connection.close();
    if (this.process?.kill()) await once(this.process, 'exit');
  }
}
