import { cpSync, symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Visitor } from '../support/console.js';
import { Project, ROOT } from '../support/project.js';

test(
  'npm start shows overlapping waves and racing deploys, and does so a second time',
  { timeout: 240_000 },
  async ({ onTestFinished }) => {
    // A copy, so that the developer's own practice is left alone.
    const clone = new Project();
    for (const name of ['package.json', 'package-lock.json', 'scripts', 'src', 'dist']) {
      cpSync(join(ROOT, name), join(clone.dir, name), { recursive: true, preserveTimestamps: true });
    }
    // The copied folders are new, and would otherwise make the build look stale.
    utimesSync(join(clone.dir, 'dist/workflow-bundle.js'), new Date(), new Date());
    symlinkSync(join(ROOT, 'node_modules'), join(clone.dir, 'node_modules'));
    const start = (...args: string[]) =>
      clone.spawn('npm', ['start', '--', ...args], { TEMPORAL_ADDRESS: '127.0.0.1:1' }).ended;
    onTestFinished(() => start('down').then(() => clone.close()));

    for (const round of [1, 2]) {
      const { code, stdout, stderr } = await start();
      expect(code, stderr).toBe(0);
      expect(stdout).toMatch(
        new RegExp(`practice hosts[^]*Wave west-${round}: succeeded[^]*Duplicates: none\nPrevented: 2`),
      );
      expect(stdout).toContain('Avoided: 2 installs and 2 reboots');
      expect(stdout).toContain('web1 1, web2 1, web3 1, web4 1, web5 1, web6 1');
      expect(stdout).toMatch(/already-deployed[^]*as the site counted them: 1[^]*http:\/\/127\.0\.0\.1:\d+/);

      const link = /Open the console: (\S+)\n$/.exec(stdout)![1]!;
      const visitor = new Visitor(link);
      await visitor.open(link);
      await visitor.sees('now', {}, ({ gate }) => gate.rows.some(({ wave }) => wave === `tools-${round}`));
      expect((await visitor.call('waveFiles')).files).toMatchObject([{ name: `monitor-${round}` }, {}]);
      expect((await visitor.call('hosts')).total).toBe(6);
      expect((await visitor.call('deploys')).services).toMatchObject([{ live: { version: `v${round}` } }]);
    }
    expect((await start('wave', 'list')).stdout).toMatch(/west-2 +succeeded/);
  },
);
