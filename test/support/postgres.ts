// A PostgreSQL server of the test's own, on loopback.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { freePort, until } from './project.js';

/** Debian keeps the server's programs off the PATH. */
function program(name: string) {
  const root = '/usr/lib/postgresql';
  const found = existsSync(root) ? readdirSync(root).map((version) => join(root, version, 'bin', name)) : [];
  return found.findLast((file) => existsSync(file)) ?? name;
}

/** PostgreSQL refuses to run as root. */
function account() {
  const id = (flag: string) => Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' }));
  return process.getuid!() === 0 ? { uid: id('-u'), gid: id('-g') } : undefined;
}

export class Postgres {
  private readonly dir = mkdtempSync(join(tmpdir(), 'wavelock-postgres-'));
  private readonly options = { ...account(), cwd: this.dir };
  private server?: ReturnType<typeof spawn>;
  port = 0;
  private made = 0;

  static async create() {
    const postgres = new Postgres();
    const { dir, options } = postgres;
    if (options.uid) chownSync(dir, options.uid, options.gid!);
    const password = join(dir, 'password');
    writeFileSync(password, 's3cret');
    const flags = [
      '--username=admin',
      '--auth=password',
      `--pwfile=${password}`,
      '--no-sync',
      '--encoding=UTF8',
      '--locale=C',
    ];
    execFileSync(program('initdb'), [...flags, join(dir, 'data')], options);
    postgres.port = await freePort();
    await postgres.start();
    return postgres;
  }

  async start() {
    const settings = ['listen_addresses=127.0.0.1', `port=${this.port}`, 'unix_socket_directories=', 'fsync=off'];
    const args = ['-D', join(this.dir, 'data'), ...settings.flatMap((setting) => ['-c', setting])];
    this.server = spawn(program('postgres'), args, { ...this.options, stdio: 'ignore' });
    await until(() => this.run('select 1').then(Boolean, () => false));
  }

  /** Cuts every connection. */
  async stop() {
    const { server } = this;
    this.server = undefined;
    if (server?.kill('SIGINT')) await once(server, 'exit');
  }

  /** Gives its URL. */
  async newDatabase() {
    const name = `records${++this.made}`;
    await this.run(`create database ${name}`);
    return this.url(name);
  }

  /** Runs one of PostgreSQL's own programs, such as pg_dump. */
  tool(name: string, args: string[]) {
    return execFileSync(program(name), args);
  }

  async close() {
    await this.stop();
    rmSync(this.dir, { recursive: true, force: true });
  }

  private url(database: string) {
    return `postgres://admin:s3cret@127.0.0.1:${this.port}/${database}`;
  }

  private async run(statement: string) {
    const client = new pg.Client(this.url('postgres'));
    await client.connect();
    return client.query(statement).finally(() => client.end());
  }
}
