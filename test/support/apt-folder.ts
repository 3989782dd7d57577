// A host that is a folder: the real apt and dpkg, with a database and a repository of their own. Its packages have no
// files and no scripts, so it needs no root.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { appendFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { type Channel, ScriptHostClient } from '../../src/hosts/client.js';
import { converse } from '../../src/hosts/exchange.js';
import { REAL_HOST } from '../../src/hosts/linux/program.js';
import { shellExchange } from '../../src/hosts/linux/system.js';
import { clientOptions } from './host-clients.js';

const KIND = { ...REAL_HOST, files: [...REAL_HOST.files, '../../../test/support/apt-folder.sh'] };
const FOLDERS = ['etc/apt/apt.conf.d', 'etc/apt/preferences.d', 'var/lib/dpkg', 'var/log/apt', 'repo', 'build/DEBIAN'];

/** A name, a version, and further fields of its control file. */
type Package = [string, string, ...string[]];

export class AptFolder {
  readonly dir = mkdtempSync(join(tmpdir(), 'wavelock-apt-'));
  kernel = '6.1.0-18-amd64';

  constructor(installed: Package[], offered: Package[]) {
    const { dir } = this;
    onTestFinished(() => rmSync(dir, { recursive: true }));
    for (const folder of [...FOLDERS, 'var/lib/apt/lists/partial', 'var/cache/apt/archives/partial']) {
      mkdirSync(join(dir, folder), { recursive: true });
    }
    const options = this.dpkgOptions().map((option) => `DPkg::Options:: "${option}";\n`);
    writeFileSync(join(dir, 'apt.conf'), `Dir "${dir}";\nAPT::Sandbox::User "root";\n${options.join('')}`);
    writeFileSync(join(dir, 'etc/apt/sources.list'), `deb [trusted=yes] file:${dir}/repo ./\n`);
    // dpkg tells by its own package which architecture is the system's.
    const own: Package = ['dpkg', '1'];
    this.dpkg(['--install', ...[own, ...installed].map((it) => this.offer(it))]);
    for (const it of offered) this.offer(it);
  }

  /** Gives its file. */
  offer([name, version, ...fields]: Package) {
    const { dir } = this;
    const lines = [`Package: ${name}`, `Version: ${version}`, 'Architecture: all', 'Maintainer: a', 'Description: d'];
    const control = [...lines, ...fields, ''].join('\n');
    writeFileSync(join(dir, 'build/DEBIAN/control'), control);
    const file = `${name}_${version.replace(':', '.')}.deb`;
    execFileSync('dpkg-deb', ['-Znone', '--build', join(dir, 'build'), join(dir, 'repo', file)], { stdio: 'pipe' });
    const bytes = readFileSync(join(dir, 'repo', file));
    const digest = createHash('sha256').update(bytes).digest('hex');
    appendFileSync(
      join(dir, 'repo/Packages'),
      `${control}Filename: ${file}\nSize: ${bytes.length}\nSHA256: ${digest}\n\n`,
    );
    return join(dir, 'repo', file);
  }

  dpkg(args: string[], input = '') {
    const env = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin:/sbin` };
    return execFileSync('dpkg', [...this.dpkgOptions(), ...args], { input, env, stdio: 'pipe', encoding: 'utf8' });
  }

  /** By dpkg's own log, as "NAME FROM TO". */
  upgrades() {
    const log = readFileSync(join(this.dir, 'var/log/dpkg.log'), 'utf8');
    return [...log.matchAll(/ upgrade (\S+):all (.*)/g)].map(([, name, versions]) => `${name} ${versions}`);
  }

  open(options = {}) {
    const host = { kind: KIND, sudo: false, values: { folder: this.dir, kernel: this.kernel } };
    const channel: Channel = (operation, waits) =>
      converse('sh', ['-s'], shellExchange(host, operation, waits), { greetWithinMs: 60_000 });
    return new ScriptHostClient('folder', channel, clientOptions(options));
  }

  private dpkgOptions() {
    return [`--root=${this.dir}`, `--log=${this.dir}/var/log/dpkg.log`, '--force-not-root', '--force-unsafe-io'];
  }
}
