// A real Debian system, with systemd and real updates pending. test/lab/machine/README.md describes it.
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { freePort, launch, ROOT, until } from './project.js';

const script = (name: string) => join(ROOT, 'test/lab/machine', name);

async function imageOf(kind: 'container' | 'vm') {
  const { code, stdout, stderr } = await launch(script('image'), [kind]).ended;
  if (code !== 0) throw new Error(`The ${kind}'s image could not be built:\n${stderr}`);
  return stdout.trim();
}

/** SSH knows it as `machine`. */
abstract class Machine {
  readonly dir = mkdtempSync(join(tmpdir(), 'wavelock-machine-'));
  readonly sshConfig = join(this.dir, 'ssh_config');
  protected running!: ReturnType<typeof launch>;

  constructor(
    readonly image: string,
    readonly port: number,
  ) {
    const login = ['HostName 127.0.0.1', `Port ${port}`, 'User root', 'IdentitiesOnly yes', 'HostKeyAlias machine'];
    const keys = [`IdentityFile ${image}/id_ed25519`, `UserKnownHostsFile ${image}/known_hosts`];
    writeFileSync(this.sshConfig, ['Host machine', ...login, ...keys, ''].join('\n'));
  }

  /** Runs a shell command as root and gives its stdout. Rejects unless it exits 0. */
  async sh(command: string) {
    const options = ['-F', this.sshConfig, '-o', 'ConnectTimeout=30', '-o', 'ServerAliveInterval=15'];
    const { code, stdout, stderr } = await launch('ssh', [...options, 'machine', command]).ended;
    if (code !== 0) throw new Error(`"${command}" exited ${code}:\n${stdout}${stderr}`);
    return stdout;
  }

  async lines(command: string) {
    return (await this.sh(command)).split('\n').filter(Boolean);
  }

  /** By the machine's own log, each upgrade that dpkg began, as "NAME FROM TO". */
  upgrades() {
    return this.lines(
      `cat /var/log/dpkg.log 2>/dev/null | awk '$3 == "upgrade" { sub(/:.*/, "", $4); print $4, $5, $6 }'`,
    );
  }

  /** What apt lists as upgradable, as "NAME/SUITES". */
  upgradable() {
    return this.lines(`apt list --upgradable 2>/dev/null | awk '/upgradable/ { print $1 }'`);
  }

  protected async boot(program: string, args: string[], timeoutMs: number) {
    const { child, output } = (this.running = launch(script(program), args));
    await until(() => {
      if (child.exitCode !== null) throw new Error(`The ${program} did not boot:\n${output.stderr}`);
      return this.sh('test ! -e /run/nologin && echo up').catch(() => false);
    }, timeoutMs);
  }

  async close() {
    this.running.child.kill();
    await this.running.ended;
    rmSync(this.dir, { recursive: true, force: true });
  }
}

/** It shares this machine's network, and reaches its mirror only through a proxy that its logins are told of. */
export class Container extends Machine {
  private readonly proxy = createServer((request, response) => {
    const { pathname } = new URL(request.url!);
    readFile(join(this.image, 'mirror', decodeURIComponent(pathname))).then(
      (content) => response.end(content),
      () => response.writeHead(404).end(),
    );
  });

  /** `options` are systemd-nspawn's. */
  static async up(...options: string[]) {
    const container = new Container(await imageOf('container'), await freePort());
    await once(container.proxy.listen(0, '127.0.0.1'), 'listening');
    const { port } = container.proxy.address() as AddressInfo;
    container.put('etc/environment', `http_proxy=http://127.0.0.1:${port}\n`);
    container.put('etc/sudoers.d/proxy', 'Defaults env_keep += http_proxy\n');
    container.put('etc/ssh/sshd_config.d/port.conf', `ListenAddress 127.0.0.1:${container.port}\n`);
    try {
      await container.boot('container', [container.image, container.dir, ...options], 120_000);
    } catch (error) {
      await container.close();
      throw error;
    }
    return container;
  }

  private put(file: string, content: string) {
    const path = join(this.dir, 'changes', file);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
  }

  override async close() {
    await super.close();
    this.proxy.close();
  }
}

/** It has its own kernel and GRUB, and is emulated, so everything takes minutes. */
export class VirtualMachine extends Machine {
  static async up() {
    const machine = new VirtualMachine(await imageOf('vm'), await freePort());
    await machine.switchOn().catch(async (error) => {
      await machine.close();
      throw error;
    });
    return machine;
  }

  switchOn() {
    return this.boot('vm', [this.image, this.dir, String(this.port)], 900_000);
  }

  async cutPower() {
    this.running.child.kill('SIGKILL');
    await this.running.ended;
  }
}
