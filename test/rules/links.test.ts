import { expect, onTestFinished, test, vi } from 'vitest';
import { configSchema } from '../../src/platform/config/schema.js';
import { linkOfNotice, linksOf } from '../../src/platform/links.js';
import { clusterOf } from '../../src/platform/temporal/cluster.js';

const linkOf = (config: object, about: object) =>
  linkOfNotice(linksOf(configSchema.parse(config)), { id: '', event: 'failed', text: '', ...about });
const cluster = { address: 'temporal.corp.example:7233', namespace: 'patching' };
const withUi = { temporal: { ...cluster, ui: 'https://corp.example/temporal/' } };
const withConsole = { ...withUi, console: { url: 'https://patch.corp.example' } };
const PAGE = 'https://corp.example/temporal/namespaces/patching/workflows';

test.each([
  [withUi, { wave: 'a+b' }, `${PAGE}/wave%2Fa%2Bb`],
  [withUi, { wave: 'jan', runId: 'r1' }, `${PAGE}/wave%2Fjan/r1/user-metadata`],
  [withUi, { service: 'site' }, `${PAGE}?query=WorkflowId+STARTS_WITH+%22deploy-run%2Fsite%2F%22`],
  [withConsole, { wave: 'jan', runId: 'r1', hosts: ['web1'] }, 'https://patch.corp.example/waves/jan'],
  [withConsole, { service: 'site' }, 'https://patch.corp.example/deploys/site'],
  [withConsole, { hosts: ['db:22'] }, 'https://patch.corp.example/hosts/db%3A22'],
  [withConsole, { hosts: ['web1', 'web2'] }, 'https://patch.corp.example/'],
  [
    { temporal: { address: 'ops.a1b2.tmprl.cloud:7233', namespace: 'ops.a1b2' } },
    { wave: 'jan' },
    'https://cloud.temporal.io/namespaces/ops.a1b2/workflows/wave%2Fjan',
  ],
  [{ temporal: cluster }, { wave: 'jan' }, undefined],
])('%j links %j', (config, about, link) => {
  expect(linkOf(config, about)).toBe(link);
});

test("Compose's address, which is a variable, goes with the config's UI", () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv('TEMPORAL_ADDRESS', 'temporal:7233');
  vi.stubEnv('TEMPORAL_NAMESPACE', '');
  const config = { temporal: { ui: 'http://127.0.0.1:8233' } };
  expect(clusterOf(config)?.options.address).toBe('temporal:7233');
  expect(linkOf(config, { wave: 'jan' })).toBe('http://127.0.0.1:8233/namespaces/default/workflows/wave%2Fjan');
});

test("a variable names a cluster's UI unless the config does", () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv('WAVELOCK_TEMPORAL_UI', 'https://corp.example/temporal');
  expect(linkOf({ temporal: cluster }, { wave: 'jan' })).toBe(`${PAGE}/wave%2Fjan`);
  vi.stubEnv('WAVELOCK_TEMPORAL_UI', 'temporal.corp.example:8233');
  expect(linkOf(withUi, { wave: 'jan' })).toBe(`${PAGE}/wave%2Fjan`);
  expect(() => linkOf({ temporal: cluster }, { wave: 'jan' })).toThrow('WAVELOCK_TEMPORAL_UI must be an http');
});
