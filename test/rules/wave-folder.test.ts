import { execFileSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { listFolderWaves, readFolderWave } from '../../src/patching/planning/wave-folder.js';
import { loadConfig } from '../../src/platform/config/load.js';
import { Project } from '../support/project.js';

const project = new Project();
afterAll(() => project.close());

const wave = (more = {}) => ({ name: 'january', hosts: 'web', patches: ['security'], ...more });
const link = (target: string, path: string) => symlinkSync(target, join(project.dir, path));
const configWith = (keys: object) => loadConfig(project.write('wavelock.yaml', keys));

project.write('outside.yaml', wave());
project.write('outside.txt', 'outsider\n');
project.write('waves-old/old.yaml', wave());
project.write('waves/security.yaml', wave({ ticket: 'CHG1' }));
project.write('waves/eu.txt', 'web1\nweb2\n');
project.write('waves/eu/listed.yaml', wave({ hosts: undefined, hostsFrom: '../eu.txt' }));
project.write('waves/broken.yaml', wave({ reboot: 'maybe' }));
project.write('waves/.hidden.yaml', wave());
project.write('waves/..data/mounted.yaml', wave());
link('..data/mounted.yaml', 'waves/mounted.yaml');
link('../outside.yaml', 'waves/out.yaml');
link('../outside.txt', 'waves/out.txt');
link('..', 'waves/up');
link('waves', 'linked');
execFileSync('mkfifo', [join(project.dir, 'waves/pipe.yaml')]);
const LISTS = ['../outside.txt', join(project.dir, 'outside.txt'), 'out.txt', 'up/outside.txt', '../absent.txt'];
LISTS.forEach((hostsFrom, place) => project.write(`waves/list${place}.yaml`, wave({ hostsFrom })));
const config = configWith({ waves: 'waves' });

test('a file gives its wave, with its hostsFrom, and with the name and ticket that were asked for', () => {
  expect(readFolderWave(config, { file: 'security.yaml' })).toEqual(wave({ ticket: 'CHG1' }));
  expect(readFolderWave(config, { file: 'eu/listed.yaml', name: 'eu', ticket: 7 })).toEqual(
    wave({ name: 'eu', ticket: '7', hosts: ['=web1', '=web2'], collection: { name: 'eu.txt', size: 2 } }),
  );
});

test('the folder may be a link, and a file a link within it', () => {
  expect(readFolderWave(configWith({ waves: 'linked' }), { file: 'mounted.yaml' })).toEqual(wave());
});

test.each([
  ...[
    'absent.yaml',
    '../outside.yaml',
    'eu/../../outside.yaml',
    '../waves-old/old.yaml',
    'out.yaml',
    'up/outside.yaml',
  ],
  ...['/security.yaml', '.hidden.yaml', 'eu.txt', 'eu', 'pipe.yaml', 'a\0.yaml'],
])('%j cannot be named', (file) => {
  expect(() => readFolderWave(config, { file })).toThrow(
    /is no file of the waves folder, which has: broken.yaml, eu\//,
  );
});

test.each(LISTS.map((_, place) => place))('hostsFrom cannot lead out of the folder (%i)', (place) => {
  expect(() => readFolderWave(config, { file: `list${place}.yaml` })).toThrow(/hostsFrom is no file of the waves/);
});

test.each([
  [{ file: 7 }, /file must be the name of a file/],
  [{ file: 'security.yaml', hosts: 'all' }, /hosts is not a known key/],
  [{ file: 'security.yaml', name: 'a b' }, /name must start with/],
  [{ file: 'broken.yaml' }, /broken.yaml:\d+: reboot must be/],
])('%j is refused', (request, message) => {
  expect(() => readFolderWave(config, request)).toThrow(message);
});

test('the list has what can be named, and says what is wrong with a file', () => {
  expect(listFolderWaves(config).files).toEqual([
    { file: 'broken.yaml', error: expect.stringMatching(/^broken.yaml:\d+: reboot must be/) },
    { file: 'eu/listed.yaml', name: 'january', hosts: 'those in ../eu.txt', patches: 'security' },
    ...LISTS.map((_, place) => ({ file: `list${place}.yaml`, error: expect.stringContaining('hostsFrom') })),
    { file: 'mounted.yaml', name: 'january', hosts: 'web', patches: 'security' },
    { file: 'security.yaml', name: 'january', ticket: 'CHG1', hosts: 'web', patches: 'security' },
  ]);
});

test('a config without the folder names the key', () => {
  expect(listFolderWaves(configWith({}))).toEqual({ configured: false, files: [], more: 0 });
  expect(() => readFolderWave(configWith({}), { file: 'security.yaml' })).toThrow(/"waves: waves"/);
  expect(() => listFolderWaves(configWith({ waves: 'absent' }))).toThrow(/cannot read the folder .*Correct "waves"/);
});
