// The apt driver on real hosts, judged by the witness.
import { describe, expect, test } from 'vitest';
import { AUTHOR, item, newJob, outcomes, reboot, request, retrying } from '../support/host-clients.js';
import { has, install, labHosts, probe } from '../support/lab-hosts.js';
import { until } from '../support/project.js';
import { ourOrder, versionPairs } from '../support/versions.js';

const lab = labHosts(19, 'apt');

/** Adds a package to a repository of the host's own, without refreshing its index. */
const publish = (host: any, name: string, version: string, fields = '') =>
  host.sh(`set -e; mkdir -p /srv/repo /tmp/p/DEBIAN; cd /srv/repo
    printf 'Package: ${name}\nVersion: ${version}\nArchitecture: all\nMaintainer: a <a@b>\nDescription: d\n${fields}' >/tmp/p/DEBIAN/control
    dpkg-deb -Zgzip --build /tmp/p . >/dev/null; apt-ftparchive packages . >Packages
    echo 'deb [trusted=yes] file:/srv/repo ./' >/etc/apt/sources.list.d/own.list`);

describe.concurrent('apt', () => {
  lab.contract();

  test('pins: exact, never down, never added, and one that is nowhere fails alone', async () => {
    const host = lab.take();
    const report = await install(host, 'lab-multi=1.1', 'lab-absent', 'lab-quick=7', 'lab-quick4=0.9');
    expect(outcomes(report)).toEqual(['installed', 'not-applicable', 'failed', 'already-installed']);
    expect(report.results[2].detail).toContain('lab-quick=7 is in none of the repositories');
    expect(
      await probe(host, 'lab-multi=1.1', 'lab-multi', 'CVE-2026-1234', 'DSA-5000-1', 'RHSA-2026:0042'),
    ).toMatchObject([
      { state: 'present', key: 'lab-multi=1.1' },
      { state: 'needed', key: 'lab-multi=1.2', packages: [{ name: 'lab-multi', from: '1.1', to: '1.2' }] },
      { state: 'unsupported' },
      { state: 'unsupported' },
      { state: 'not-applicable' },
    ]);
    expect((await host.seen()).installs).toEqual({ 'lab-multi': 1 });
  });

  test('with sudo, a changed conffile stays, and a daemon does not keep the lock', async () => {
    const host = lab.take();
    const client = host.open({}, { user: 'lab' });
    expect(outcomes(await client.install(newJob(), [item('lab-conf=1.1'), item('lab-daemon=1.1')]))).toEqual([
      'installed',
      'installed',
    ]);
    expect(outcomes(await install(host, 'lab-quick=1.1'))).toEqual(['installed']);
    expect(await host.sh('cat /etc/lab-conf.conf; pgrep -cfx "sleep 1d"')).toBe('setting=local\n1\n');
  });

  test('a set is frozen, races a wave for one of its packages, and overrides no hold', async () => {
    const host = lab.take();
    await host.sh('apt-mark hold lab-quick3');
    const [[set, held], [, , again]] = await Promise.all([
      probe(host, 'security', 'lab-quick3=1.1'),
      probe(host, 'all', 'lab-dep', 'security'),
    ]);
    expect(set).toMatchObject({ state: 'needed', key: again.key, expectsReboot: true, detail: has('Held') });
    expect(set.packages.map(({ name }: any) => name)).toEqual(['lab-kernel', 'lab-quick2', 'lab-quick3']);
    expect(held.state).toBe('deferred');
    await publish(host, 'lab-kernel', '1.5');
    await host.sh('apt-get update');
    const [report] = await Promise.all([
      host.open().install(newJob(), [item('security', set)]),
      install(host, 'lab-quick2=1.1'),
    ]);
    expect(report.results).toMatchObject([{ outcome: 'deferred', detail: has('lab-quick3'), needsReboot: true }]);
    expect(await host.seen()).toMatchObject({ installs: { 'lab-kernel': 1, 'lab-quick2': 1 }, faults: [] });
    expect(await host.sh('dpkg-query -W lab-kernel lab-quick3')).toBe('lab-kernel\t1.1\nlab-quick3\t1.0\n');
  });

  test('a frozen version that is gone fails, unless a newer one will do; a new dependency stays removable', async () => {
    const host = lab.take();
    await publish(host, 'lab-new', '1');
    await publish(host, 'lab-quick4', '2', 'Depends: lab-new\n');
    await host.sh('apt-mark auto lab-quick4');
    const [finding] = await probe(host, 'lab-quick4');
    expect(finding.packages).toEqual([
      { name: 'lab-new', from: null, to: '1' },
      { name: 'lab-quick4', from: '1.0', to: '2' },
    ]);
    await host.sh('rm /srv/repo/lab-quick4_2*');
    await publish(host, 'lab-new', '5');
    await publish(host, 'lab-quick4', '3', 'Depends: lab-new\n');
    const strict = await host.open().install(newJob(), [item('lab-quick4', finding)]);
    expect(strict.results).toMatchObject([{ outcome: 'failed', detail: has('lab-quick4=2 is in none') }]);
    const { results } = await host
      .open()
      .install(newJob(), [item('lab-quick4', { ...finding, onSuperseded: 'newer' })]);
    expect(results).toMatchObject([{ outcome: 'installed', packages: [{ from: null, to: '1' }, { to: '3' }] }]);
    expect(await host.sh('apt-mark showauto lab-new lab-quick4')).toBe('lab-new\nlab-quick4\n');
  });

  test('packages for which apt finds no order fail alone, and nothing of them is unpacked', async () => {
    const host = lab.take();
    await publish(host, 'lab-hen', '1', 'Pre-Depends: lab-egg\n');
    await publish(host, 'lab-egg', '1', 'Pre-Depends: lab-hen\n');
    await publish(host, 'lab-quick4', '2', 'Pre-Depends: lab-hen\n');
    await host.sh('apt-get update');
    const download = await host.open().download(newJob(), [item('lab-quick4=2'), item('lab-quick=1.1')]);
    expect(download.findings).toMatchObject([{ state: 'failed', detail: has('cycle') }, { state: 'needed' }]);
    const report = await install(host, 'lab-quick4', 'lab-quick=1.1');
    expect(outcomes(report)).toEqual(['failed', 'installed']);
    expect(report.results[0].detail).toContain('probably a dependency cycle');
    expect(await host.sh('dpkg --audit; dpkg-query -W lab-quick4')).toBe('lab-quick4\t1.0\n');
  });

  test('a probe changes no mark, even if someone installs the package meanwhile', async () => {
    const host = lab.take();
    await host.sh(`printf '%s\\n' '#!/bin/sh' \\
      'case "$*" in *" install "*) /usr/bin/apt-get -y install lab-quick=1.1; apt-mark auto lab-quick ;; esac >/dev/null' \\
      'exec /usr/bin/apt-get "$@"' >/usr/local/bin/apt-get; chmod +x /usr/local/bin/apt-get`);
    await probe(host, 'lab-quick=1.1');
    expect(await host.sh('apt-mark showauto lab-quick')).toBe('lab-quick\n');
  });

  test('a pin without its epoch upgrades once, and a phased update is deferred', async () => {
    const host = lab.take();
    await publish(host, 'lab-epoch', '1:1.0-1');
    await host.sh('dpkg -i /srv/repo/lab-epoch*');
    await publish(host, 'lab-epoch', '1:1.1-1');
    await publish(host, 'lab-quick5', '2', 'Phased-Update-Percentage: 0\n');
    // apt draws a number from 0 to 100 from the machine's ID, so one machine in 101 takes even this update.
    await host.sh(`echo 'APT::Machine-ID "0123456789abcdef0123456789abcdef";' >/etc/apt/apt.conf.d/machine-id`);
    expect(await probe(host, 'lab-epoch=1.1-1')).toMatchObject([{ state: 'needed', key: 'lab-epoch=1:1.1-1' }]);
    const report = await install(host, 'lab-epoch=1.1-1', 'lab-quick5');
    expect(report.results).toMatchObject([
      { outcome: 'installed' },
      { outcome: 'deferred', detail: has('phased'), attempted: false },
    ]);
    expect(outcomes(await install(host, 'lab-epoch=1.1-1', 'lab-epoch=1:1.0-1'))).toEqual([
      'already-installed',
      'already-installed',
    ]);
    expect((await host.seen()).installs).toEqual({});
  });

  test('a repository that cannot be read never makes a host look up to date', async () => {
    const host = lab.take();
    await install(host, 'security');
    await host.sh(`echo 'deb [trusted=yes] file:/nowhere ./' >/etc/apt/sources.list.d/gone.list`);
    expect(await probe(host, 'security', 'lab-quick2', 'lab-quick2=1.1', 'lab-quick')).toMatchObject([
      { state: 'failed', detail: has('could not be refreshed') },
      { state: 'failed' },
      { state: 'present' },
      { state: 'needed' },
    ]);
  });

  test('an install refreshes the index, unless the probe before it has just done so', async () => {
    const host = lab.take();
    const { refreshedAt = 0, findings } = await host.open().probe([request('all')]);
    const due = findings[0].packages!.filter(({ name }) => name.startsWith('lab-quick'));
    // As a hook might.
    await host.sh('rm /var/lib/apt/lists/*Packages*');
    const afterHook = await host.open().install(newJob(), [item('all', { packages: [due.pop()], refreshedAt })]);
    expect(outcomes(afterHook)).toEqual(['installed']);

    await host.sh(`echo 'deb [trusted=yes] file:/nowhere ./' >/etc/apt/sources.list.d/gone.list`);
    expect(await host.open().probe([request('all')])).not.toHaveProperty('refreshedAt');

    const meetsBrokenSource = async (...times: (number | undefined)[]) => {
      const packages = [due.pop()];
      const items = times.map((at) => item('all', { packages, refreshedAt: at }));
      return JSON.stringify(await host.open().install(newJob(), items)).includes('could not be refreshed');
    };
    expect(await meetsBrokenSource(refreshedAt)).toBe(false);
    for (const times of [[refreshedAt - 600], [refreshedAt + 600], [refreshedAt, undefined]]) {
      expect(await meetsBrokenSource(...times), `${times}`).toBe(true);
    }
  });

  test('no source, or no security source for this release, is never "nothing to do"', async () => {
    const host = lab.take();
    const mirror = (suite: string) =>
      host.sh(`set -e; rm -rf /srv/m; mkdir -p /srv/m/dists/${suite}; cd /srv/m; ln -s /.lab/repo/deb/pool .
        cp -r /.lab/repo/deb/dists/bookworm-security/main dists/${suite}
        apt-ftparchive -o APT::FTPArchive::Release::Suite=${suite} release dists/${suite} >R; mv R dists/${suite}/Release
        echo 'deb [trusted=yes] file:/srv/m ${suite} main' >/etc/apt/sources.list`);
    const unknown = { state: 'unsupported', detail: has('securitySources') };
    await mirror('bullseye-security');
    expect(await probe(host, 'security')).toMatchObject([unknown]);
    await mirror('patches');
    expect(await probe(host, 'security', 'lab-quick')).toMatchObject([unknown, { detail: has('No repository') }]);
    for (const source of ['patches', 'file:/srv/m/', 'file:/srv/m patches']) {
      const { findings } = await host.open({ securitySources: [source] }).probe([request('security')]);
      expect(findings[0].packages!.map(({ name }) => name)).toEqual(['lab-kernel', 'lab-quick2', 'lab-quick3']);
    }
    await host.sh(': >/etc/apt/sources.list');
    expect(await probe(host, 'all', 'security', 'lab-quick2')).toMatchObject(
      Array(3).fill({ state: 'unsupported', detail: has('no enabled repository') }),
    );
  });

  test("a third party's repository says nothing about the system, unless it has the system's packages", async () => {
    const host = lab.take();
    const offer = async (name: string) => {
      await publish(host, name, '0.1');
      await host.sh(`set -e; : >/etc/apt/sources.list; cd /srv/repo
        apt-ftparchive -o APT::FTPArchive::Release::Origin=Acme release . >../Release; mv ../Release .`);
    };
    await offer('lab-quick');
    expect(await probe(host, 'all')).toMatchObject([{ state: 'unsupported', detail: has('for its own system') }]);
    await offer('base-files');
    expect(await probe(host, 'all')).toMatchObject([{ state: 'present' }]);
  });

  test('a failed script is not run again by the next install', async () => {
    const host = lab.take();
    await install(host, 'lab-broken=1.1');
    const { results, facts } = await install(host, 'lab-quick=1.1', 'lab-broken=1.1');
    expect(results).toMatchObject(
      Array(2).fill({ outcome: 'failed', attempted: false, detail: has('dpkg --configure -a') }),
    );
    expect(facts.broken).toEqual(['lab-broken']);
    expect((await host.seen()).installs).toEqual({ 'lab-broken': 1 });
  });

  test("someone else's lock is waited for, within a bound, and never broken", async () => {
    const host = lab.take();
    const unlock = await host.lock('/var/lib/dpkg/lock-frontend');
    const unlockLists = await host.lock('/var/lib/apt/lists/lock');
    const impatient = host.open({ waits: { managerMs: 1000 } });
    const { results, facts } = await impatient.install(newJob(), [item('lab-quick=1.1')]);
    expect(results).toMatchObject([{ outcome: 'failed', attempted: false, detail: has('python3 (process') }]);
    await expect(impatient.requestReboot(newJob(), facts.bootId, [AUTHOR])).rejects.toMatchObject({ type: 'Busy' });
    const patient = Promise.all([install(host, 'lab-quick=1.1'), probe(host, 'lab-multi')]);
    await until(() => host.sh('test $(grep -c attempt /var/lib/wavelock/journal) = 2 && echo waiting').catch(() => ''));
    await Promise.all([unlock(), unlockLists()]);
    expect(await patient).toMatchObject([
      { results: [{ outcome: 'installed' }], facts: { rebooting: false } },
      [{ state: 'needed' }],
    ]);
    expect(await host.seen()).toEqual({ installs: { 'lab-quick': 1 }, reboots: 0, faults: [] });
  });

  test("someone's own apt run is neither taken for damage nor repeated", async () => {
    const host = lab.take();
    await host.hold();
    const byHand = host.sh('apt-get -y install lab-slow');
    await host.slowStarted();
    const ours = install(host, 'lab-slow=1.1');
    const { facts, findings } = await host
      .open()
      .probe([request('lab-slow'), request('all'), request('lab-quick=1.1')]);
    expect(facts.broken).toEqual([]);
    expect(findings.map(({ state }: any) => state)).toEqual(['needed', 'needed', 'needed']);
    expect(findings[1].packages).toContainEqual({ name: 'lab-slow', from: '1.0', to: '1.1' });
    await Promise.all([host.release(), byHand]);
    expect((await ours).results).toMatchObject([{ outcome: 'already-installed', attempted: false }]);
  });

  test('an install outlives its connection, and a reboot waits for it', async () => {
    const host = lab.take();
    await host.hold();
    const { bootId } = await host.open().facts();
    const job = newJob();
    const items = [item('lab-slow=1.1')];
    const first = host
      .open()
      .install(job, items)
      .catch((error: any) => error);
    await host.slowStarted();
    await host.fleet().cut(host.name);
    expect(await first).toMatchObject({ name: 'HostUnreachable', facts: { lasting: false, mayHaveRun: true } });
    const rest = Promise.all([retrying(() => host.open().install(job, items)), reboot(host.open(), bootId)]);
    expect(await probe(host, 'lab-slow=1.1')).toMatchObject([{ state: 'needed' }]);
    await host.release();
    expect((await rest)[0]).toMatchObject({ results: [{ outcome: 'installed' }] });
    expect(await host.seen()).toEqual({ installs: { 'lab-slow': 1 }, reboots: 1, faults: [] });
  });

  test('power loss gets one repair, which is reported and on record', async () => {
    const host = lab.take();
    await host.hold();
    const done = retrying(() => host.open().install('cut', [item('lab-slow=1.1')]));
    await host.slowStarted();
    await host.fleet().knob(`slow-seconds.${host.name}`, 0);
    await host.fleet().crash(host.name);
    expect(await done).toMatchObject({
      facts: { broken: [] },
      results: [{ outcome: 'installed', detail: has('repaired'), packages: [{ from: '1.0', to: '1.1' }] }],
    });
    const { entries } = await host.open().journal();
    expect(entries.map(({ event }) => event)).toEqual(['attempt', 'install', 'attempt', 'install', 'result']);
    expect((await host.seen()).installs).toEqual({ 'lab-slow': 2 });
  });

  test('a job that is killed is reported as interrupted, never as installed', async () => {
    const host = lab.take();
    await host.hold();
    const done = install(host, 'lab-slow=1.1');
    await host.slowStarted();
    await host.sh('read -r _ pid _ </var/lib/wavelock/transaction; kill -KILL -- -$pid');
    expect(await done).toMatchObject({
      facts: { broken: ['lab-slow'] },
      results: [
        { outcome: 'failed', attempted: true, detail: expect.stringMatching(/interrupted.*dpkg --configure -a/) },
      ],
    });
    await reboot(host.open(), (await done).facts.bootId);
    expect(outcomes(await install(host, 'lab-quick=1.1'))).toEqual(['failed']);
    expect((await host.seen()).installs).toEqual({ 'lab-slow': 1 });
  });

  test('version order agrees with dpkg', async () => {
    const pairs = versionPairs('deb', 1000);
    const theirs = await lab.take().sh(`while read -r a b; do
      if dpkg --compare-versions $a lt $b; then o=-1; elif dpkg --compare-versions $a eq $b; then o=0; else o=1; fi
      echo "$a $b $o"; done <<'E'\n${pairs.map((pair) => pair.join(' ')).join('\n')}\nE`);
    expect(ourOrder('deb', pairs)).toBe(theirs);
  });
});
