// Hosts that answer as Windows does, as far as powershell/profile.ps1 stands in for it. Each is a folder.
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll } from 'vitest';
import { createHostClientPool } from '../../../src/hosts/pool.js';
import type { Item } from '../../../src/hosts/protocol/operation.js';
import { windowsSystem } from '../../../src/hosts/windows/system.js';
import { clientOptions, machine } from '../host-clients.js';
import { launch, ROOT } from '../project.js';

export const WINDOWS_KEY = 'volatile/SOFTWARE/Microsoft/Windows/CurrentVersion';
export const SERVICING = `${WINDOWS_KEY}/Component Based Servicing/Interface/ServicingInProgress`;
export const LOGON_KEY = 'SOFTWARE/Microsoft/Windows NT/CurrentVersion/Winlogon/AutoLogonChecked';

interface Traits {
  security?: boolean;
  severity?: string;
  cves?: string[];
  /** Of viruses. */
  definition?: boolean;
  installed?: boolean;
  hidden?: boolean;
  /** It refuses to go in together with any other. */
  exclusive?: boolean;
  /** How long ago it was published. */
  daysOld?: number;
  supersedes?: string[];
  /** The ID of an update without which this one is not offered. */
  needs?: string;
  /** The ID of an update without which this one is offered, but fails. */
  after?: string;
  reboots?: boolean;
  atReboot?: 'rolls-back' | 'waits';
  fails?: boolean;
  /** Windows Update asks for this much free space for it. */
  megabytes?: number;
  downloadFails?: boolean;
  /** Its install reports success, and changes nothing. */
  noEffect?: boolean;
  /** Its install lasts until there is a file `go-on`. */
  slow?: boolean;
  /** No search works after its install. */
  cutsNetwork?: boolean;
}

export const idOf = (kb: number) => `00000000-0000-0000-0000-00000${kb}`;
export const update = (kb: number, traits: Traits = {}) => ({ kb: `${kb}`, id: idOf(kb), ...traits });

/** The list that a plan freezes for these updates. */
export const frozen = (...kbs: number[]) => ({
  packages: kbs.map((kb) => ({ name: `KB${kb}`, from: null, to: `${idOf(kb)}.200` })),
});

const WAITS = { managerSeconds: 0, rebootSeconds: 0 };

/** Sends `input` through the stand-in's sshd, as the worker does with its own program. */
function send(dir: string, input: string) {
  const { command } = windowsSystem({ name: 'facts' }, WAITS);
  const login = launch('ssh', ['-T', '--', dir, command], { stdio: 'pipe' });
  login.child.stdin!.end(input);
  return login;
}

/** Puts the stand-in's `ssh` first on the path, and removes the hosts after the file's tests. */
export function useWindowsHosts() {
  process.env.PATH = `${join(ROOT, 'test/support/windows/bin')}:${process.env.PATH}`;
  const root = mkdtempSync(join(tmpdir(), 'wavelock-windows-'));
  const pool = createHostClientPool();
  afterAll(async () => {
    await pool.close();
    rmSync(root, { recursive: true, force: true, maxRetries: 3 });
  });

  function windowsHost(name: string, updates: object[]) {
    const dir = mkdtempSync(join(root, `${name}-`));
    const put = (file: string, text = '') => {
      mkdirSync(dirname(join(dir, file)), { recursive: true });
      writeFileSync(join(dir, file), text);
    };
    const offer = (known: object[]) => put('updates.json', JSON.stringify(known));
    offer(updates);
    put('keys/SOFTWARE/Microsoft/Cryptography/MachineGuid', name);
    put('keys/SOFTWARE/Microsoft/Windows NT/CurrentVersion/CurrentBuildNumber', '20348');
    put('tasks/.keep');
    // Installed today, which shows that the host still gets updates.
    put('hotfix', 'KB4000000');
    return {
      dir,
      state: join(dir, 'Windows/System32/config/systemprofile/AppData/Local/wavelock'),
      put,
      offer,
      remove: (file: string) => rmSync(join(dir, file), { recursive: true }),
      // Only whole lines count, since a file exists a moment before its first line does.
      lines: (file: string) =>
        existsSync(join(dir, file)) ? readFileSync(join(dir, file), 'utf8').split('\n').slice(0, -1) : [],
      // The inventory does not say that it is Windows, so the client has to find out.
      open: (options = {}) =>
        pool.open(machine(name, { kind: 'ssh', destination: dir, args: [] }), clientOptions(options)),
      login: (script: string) => send(dir, Buffer.from(script).toString('base64')),
      /** The lines in which the host answers a probe. */
      async records(items: Item[]) {
        const { stdout } = await send(dir, windowsSystem({ name: 'probe', items }, WAITS).input).ended;
        return stdout.split('\n');
      },
    };
  }
  return { root, windowsHost };
}
