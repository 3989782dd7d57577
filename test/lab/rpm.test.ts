// The dnf and zypper drivers on real hosts, judged by the witness.
import { describe, expect, test } from 'vitest';
import type { Manager } from '../support/fleet.js';
import { item, newJob, outcomes, reboot, request, retrying } from '../support/host-clients.js';
import { has, install, labHosts, probe } from '../support/lab-hosts.js';
import { ourOrder, versionPairs } from '../support/versions.js';

/** Adds packages, each a name, a version and more of its spec, to a repository of the host's own. */
const publish = (host: any, ...packages: string[][]) =>
  host.sh(`set -e; mkdir -p /srv/repo; cd /srv/repo
    ${packages
      .map(
        ([name, version, tags = '', sections = '', files = '']) => `cat >p.spec <<'E'
Name: ${name}\nVersion: ${version}\nRelease: 1\nSummary: s\nLicense: MIT\nBuildArch: noarch\n${tags}\n%description\nd\n${sections}\n%files\n${files}\nE
    rpmbuild --quiet -bb -D '_rpmdir /srv/repo' -D '__os_install_post %nil' p.spec`,
      )
      .join('\n')}
    createrepo_c -q .
    cat >updateinfo.xml <<'E'
<updates><update from="a" status="final" type="security" version="1"><id>OWNSA-1</id><title>t</title>
<issued date="2024-01-01 00:00:00"/><references><reference href="h" id="CVE-2026-1234" type="cve" title="t"/></references>
<pkglist><collection><package name="lab-quick4" epoch="0" version="1.1" release="1" arch="noarch">
<filename>f.rpm</filename></package></collection></pkglist></update></updates>
E
    modifyrepo_c updateinfo.xml repodata
    for d in /etc/yum.repos.d /etc/zypp/repos.d; do
      [ ! -d $d ] || printf '[own]\nname=own\nbaseurl=file:///srv/repo\nenabled=1\ngpgcheck=0\n' >$d/own.repo
    done`);

// dnf 5 needs a root from Debian sid, which changes daily, so only `npm run test:real` asks for it.
const MANAGERS: Manager[] = process.env.WAVELOCK_TEST_REAL ? ['dnf5'] : ['dnf', 'zypper'];

describe.concurrent.each(MANAGERS)('%s', (manager) => {
  const isDnf = manager !== 'zypper';
  const lab = labHosts(9, manager);
  lab.contract();

  test('sets, advisories and CVEs resolve to packages, and a lock defers', async () => {
    const host = lab.take();
    expect(await probe(host, 'CVE-2026-1234')).toMatchObject([{ state: 'unsupported' }]);
    await publish(host, ['lab-unrelated', '1']);
    await host.sh(isDnf ? 'echo excludepkgs=lab-quick3 >>/etc/dnf/dnf.conf' : 'zypper addlock lab-quick3');
    const findings = await probe(
      host,
      'security',
      'CVE-2026-1234',
      'LABSA-2',
      'LABSA-99',
      'lab-multi=1.1',
      'lab-absent',
    );
    expect(findings).toMatchObject([
      { state: 'needed', packages: ['lab-kernel', 'lab-quick2', 'lab-quick3', 'lab-quick4'].map((name) => ({ name })) },
      { state: 'needed', packages: [{ name: 'lab-quick4', from: '1.0-1', to: '1.1-1' }] },
      { state: 'deferred', detail: has('lab-quick3') },
      { state: 'not-applicable' },
      { state: 'needed', key: 'lab-multi=1.1-1' },
      { state: 'not-applicable' },
    ]);
    const items = [
      item('CVE-2026-1234', findings[1]),
      item('security', findings[0]),
      item('lab-quick2'),
      item('lab-multi=9'),
    ];
    expect(outcomes(await host.open().install(newJob(), items))).toEqual([
      'installed',
      'deferred',
      'already-installed',
      'failed',
    ]);
    expect(await probe(host, 'CVE-2026-1234', 'LABSA-1')).toMatchObject([{ state: 'present' }, { state: 'present' }]);
    expect((await host.seen()).installs).toEqual({ 'lab-kernel': 1, 'lab-quick2': 1, 'lab-quick4': 1 });
  });

  test('kernels go in side by side, new dependencies keep their frozen version, and a failed %post is not present', async () => {
    const host = lab.take();
    const kernel = 'Provides: installonlypkg(kernel) multiversion(kernel)';
    await publish(host, ['kernel', '1', kernel], ['kernel', '2', `${kernel}\nRequires: lab-new`], ['lab-new', '1']);
    await host.sh(
      `rpm -i /srv/repo/noarch/kernel-1-*; mkdir -p /etc/zypp
      printf '[main]\nmultiversion = provides:multiversion(kernel)\n' >/etc/zypp/zypp.conf`,
    );
    const [finding] = await probe(host, 'kernel');
    expect(finding.packages).toEqual([
      { name: 'kernel', from: null, to: '2-1' },
      { name: 'lab-new', from: null, to: '1-1' },
    ]);
    await publish(host, ['lab-new', '2'], ['lab-quick5', '2', '', '%post\nexit 1']);
    const { results, facts } = await host.open().install(newJob(), [item('kernel', finding), item('lab-quick5')]);
    expect(results).toMatchObject([
      { outcome: 'installed', packages: finding.packages },
      { outcome: 'failed', detail: has('script') },
    ]);
    expect(facts.broken).toEqual(['lab-quick5']);
    expect(await probe(host, 'kernel=2', 'lab-quick5=2')).toMatchObject([{ state: 'present' }, { state: 'needed' }]);
    expect(await host.sh('rpm -q kernel')).toBe('kernel-1-1.noarch\nkernel-2-1.noarch\n');
  });

  test('a probe during an install is right, and power loss gets one repair', async () => {
    const host = lab.take();
    await host.hold();
    const done = retrying(() => host.open().install('cut', [item('lab-slow=1.1')]));
    await host.slowStarted();
    expect(await host.open().probe([request('lab-slow=1.1'), request('lab-quick=1.1')])).toMatchObject({
      facts: { broken: [] },
      findings: [{ state: 'needed' }, { state: 'needed' }],
    });
    await host.fleet().knob(`slow-seconds.${host.name}`, 0);
    await host.fleet().crash(host.name);
    expect(await done).toMatchObject({
      facts: { broken: [] },
      results: [{ outcome: 'installed', detail: has('repaired') }],
    });
    expect(await host.sh('rpm -q lab-slow')).toBe('lab-slow-1.1-1.noarch\n');
    expect((await host.seen()).installs).toEqual({ 'lab-slow': 2 });
  });

  test("the manager's own probe decides about a reboot, and its lock is respected", async () => {
    const host = lab.take();
    const unlock = await host.lock('/var/lib/rpm/.rpm.lock');
    const blocked = await host.open({ waits: { managerMs: 0 } }).install(newJob(), [item('lab-kernel=1.1')]);
    expect(blocked.results).toMatchObject([{ outcome: 'failed', detail: has('python3 (process') }]);
    await unlock();
    await install(host, 'lab-kernel=1.1');
    await host.sh('rm /run/reboot-required*');
    expect((await host.open().facts()).reboot).toBe('needed');
    if (manager !== 'dnf') return;
    await host.sh('rm /usr/lib/python3/dist-packages/dnf-plugins/needs_restarting.py');
    expect((await host.open().facts()).reboot).toBe('unknown');
  });

  test('two versions on purpose are not broken, and no repository is never "nothing to do"', async () => {
    const host = lab.take();
    const withFile = (path: string) => `%install\nmkdir -p %{buildroot}/opt; echo %{version} >%{buildroot}${path}`;
    await publish(host, ...['1', '2'].map((it) => ['lab-jdk', it, '', withFile(`/opt/jdk${it}`), `/opt/jdk${it}`]));
    await host.sh('rpm -i /srv/repo/noarch/lab-jdk-*');
    expect((await host.open().facts()).broken).toEqual([]);
    await host.sh('echo overwritten >/opt/jdk1');
    expect((await host.open().facts()).broken).toEqual(['lab-jdk']);
    await host.sh('rpm -e lab-jdk-1');

    expect(await probe(host, 'RHSA-2026:1', 'SUSE-SU-2026:1-1')).toMatchObject(
      (isDnf ? ['unsupported', 'not-applicable'] : ['not-applicable', 'unsupported']).map((state) => ({ state })),
    );
    if (isDnf) {
      await host.sh(`printf 'ID=amzn\nVERSION_ID=2023\n' >/etc/os-release`);
      expect(await probe(host, 'all')).toMatchObject([{ state: 'unsupported', detail: has('one fixed release') }]);
      await host.sh('mkdir -p /etc/dnf/vars; echo latest >/etc/dnf/vars/releasever');
      expect(await probe(host, 'all')).toMatchObject([{ state: 'needed' }]);
    }
    // A mirror of a few packages is a repository, although it lacks the release package.
    await host.sh('rm -f /etc/yum.repos.d/lab.repo /etc/zypp/repos.d/lab.repo');
    expect(await probe(host, 'all')).toMatchObject([{ state: 'present' }]);
    // A third party's repository answers for its own packages, and not for the system.
    await host.sh('rpm -e lab-jdk; rm /srv/repo/noarch/*');
    await publish(host, ...['1', '2'].map((version) => ['lab-agent', version, 'Vendor: Example Ltd']));
    await host.sh('rpm -i /srv/repo/noarch/lab-agent-1-*');
    expect(await probe(host, 'all', 'lab-agent')).toMatchObject([{ state: 'unsupported' }, { state: 'needed' }]);
    await host.sh('rm -f /etc/yum.repos.d/* /etc/zypp/repos.d/*');
    expect(await probe(host, 'all', 'security', 'lab-quick')).toMatchObject(
      Array(3).fill({ state: 'unsupported', detail: has('no enabled repository') }),
    );
  });

  if (isDnf) {
    test('a named version that is locked out is deferred, also beside another patch', async () => {
      const host = lab.take();
      await host.sh('dnf versionlock exclude lab-quick2-1.1-1');
      expect((await install(host, 'lab-quick5', 'lab-quick2=1.1')).results).toMatchObject([
        { outcome: 'installed' },
        { outcome: 'deferred', detail: has('Excluded or locked') },
      ]);
    });

    test('version order agrees with rpm', async () => {
      const pairs = versionPairs('rpm', 2000);
      const theirs = await lab.take().sh(`cat >/tmp/pairs <<'E'\n${pairs.map((pair) => pair.join(' ')).join('\n')}\nE
        rpm --eval '%{lua: for line in io.lines("/tmp/pairs") do
          local a, b = line:match("([^ ]+) ([^ ]+)"); io.write(line, " ", rpm.vercmp(a, b), string.char(10)) end}'`);
      expect(ourOrder('rpm', pairs).trim()).toBe(theirs.trim());
    });
  } else {
    test('a repository that is skipped is reported, and the kernel still gets its one reboot', async () => {
      const host = lab.take();
      await host.sh(
        `printf '[gone]\nbaseurl=file:///nowhere\nenabled=1\nautorefresh=1\ngpgcheck=0\n' >/etc/zypp/repos.d/gone.repo`,
      );
      const { results, facts } = await install(host, 'lab-kernel=1.1');
      expect(results).toMatchObject([{ outcome: 'installed', needsReboot: true }]);
      expect(facts).toMatchObject({ reboot: 'needed', warnings: [has('gone')] });
      expect((await reboot(host.open(), facts.bootId)).reboot).toBe('not-needed');
      expect(await host.seen()).toEqual({ installs: { 'lab-kernel': 1 }, reboots: 1, faults: [] });
    });

    test('`all` installs what it can around a package that fails', async () => {
      const host = lab.take();
      await host.fleet().knob(`slow-seconds.${host.name}`, 0);
      expect((await install(host, 'all')).results).toMatchObject([{ outcome: 'failed', detail: has('lab-broken') }]);
      expect(Object.values((await host.seen()).installs)).toEqual(Array(13).fill(1));
    });
  }
});
