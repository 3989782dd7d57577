// A scratch folder with a config, for embedded Temporal unless that names a server, and the built CLI run in it.
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { cpus, tmpdir, totalmem } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { stringify } from 'yaml';
import { endAll, must, run } from './processes.mjs';

export const inRepo = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
export const hardware = () =>
  `${cpus().length} x ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GB, Node ${process.versions.node}`;

export async function freePorts() {
  const servers = [0, 1].map(() => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const [port, uiPort] = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return { port, uiPort };
}

export class Project {
  dir = mkdtempSync(join(tmpdir(), 'wavelock-bench-'));
  /** A benchmark must never reach the developer's own cluster. */
  env = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('TEMPORAL_'))),
    TEMPORAL_CONFIG_FILE: join(this.dir, 'no-temporal.toml'),
  };

  /** `checkout` is the folder of another build of wavelock, to compare this one with. */
  constructor(checkout = inRepo('')) {
    this.program = resolve(checkout, 'dist/cli/main.js');
  }

  async configure(config) {
    if (!config.temporal) this.embedded ??= await freePorts();
    this.write('wavelock.yaml', { ...config, embedded: this.embedded });
  }

  write(file, content) {
    writeFileSync(join(this.dir, file), typeof content === 'string' ? content : stringify(content));
    return join(this.dir, file);
  }

  cli(...args) {
    return must(process.execPath, [this.program, ...args], { cwd: this.dir, env: this.env });
  }

  /** Like `cli`, whatever the exit code. */
  attempt(...args) {
    return run(process.execPath, [this.program, ...args], { cwd: this.dir, env: this.env });
  }

  wave(verb, wave) {
    return this.cli('wave', verb, this.write(`${wave.name}.yaml`, wave));
  }

  get serverPid() {
    return JSON.parse(readFileSync(join(this.dir, '.wavelock/server.json'), 'utf8')).pid;
  }

  async close() {
    if (this.embedded) await this.cli('down');
    rmSync(this.dir, { recursive: true, force: true });
  }
}

/** The server and the lab's hosts are daemons, which Ctrl-C would leave running. */
export async function cleaningUp(work, cleanUp) {
  let cleaning;
  const clean = () => {
    if (cleaning) return cleaning;
    endAll();
    cleaning = cleanUp();
    return cleaning;
  };
  const leave = () => clean().finally(() => process.exit(130));
  process.once('SIGINT', leave).once('SIGTERM', leave);
  try {
    return await work();
  } finally {
    await clean();
    process.off('SIGINT', leave).off('SIGTERM', leave);
  }
}
