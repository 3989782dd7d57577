// What only Debian sid has: dnf 5's own lock, and sudo-rs. test/lab/rpm.test.ts has the rest of dnf 5.
import { describe, expect, test } from 'vitest';
import { AUTHOR, item, newJob, outcomes } from '../support/host-clients.js';
import { has, install, labHosts, probe } from '../support/lab-hosts.js';

const lab = labHosts(2, 'dnf5');

describe.concurrent('on sid', () => {
  test("someone's own dnf 5 run holds up no probe, and is waited for by an install and a reboot", async () => {
    const host = lab.take();
    await host.hold();
    const byHand = host.sh('dnf -y upgrade lab-slow');
    await host.slowStarted();
    expect(await probe(host, 'lab-quick')).toMatchObject([{ state: 'needed' }]);

    const impatient = host.open({ waits: { managerMs: 1000 } });
    const { results, facts } = await impatient.install(newJob(), [item('lab-quick=1.1')]);
    expect(results).toMatchObject([{ outcome: 'failed', attempted: false, detail: has('in use by dnf') }]);
    await expect(impatient.requestReboot(newJob(), facts.bootId, [AUTHOR])).rejects.toMatchObject({ type: 'Busy' });

    const patient = install(host, 'lab-slow=1.1', 'lab-quick=1.1');
    await Promise.all([host.release(), byHand]);
    expect(outcomes(await patient)).toEqual(['already-installed', 'installed']);
    expect(await host.seen()).toEqual({ installs: { 'lab-slow': 1, 'lab-quick': 1 }, reboots: 0, faults: [] });
  });

  test('sudo-rs lets an install through, and its refusal is understood', async () => {
    const host = lab.take();
    await host.sh('ln -sf "$(command -v sudo-rs)" /usr/bin/sudo');
    expect(await host.sh('sudo --version')).toContain('sudo-rs');
    const client = host.open({}, { user: 'lab' });
    expect(outcomes(await client.install(newJob(), [item('lab-quick=1.1')]))).toEqual(['installed']);

    await host.sh(`sed -i 's/NOPASSWD: *//' /etc/sudoers /etc/sudoers.d/*`);
    await expect(client.facts()).rejects.toMatchObject({
      message: has('does not let us become root'),
      facts: { lasting: true },
    });
  });
});
