import { existsSync } from 'node:fs';
import { afterAll, expect, test } from 'vitest';
import { Project } from '../support/project.js';

const project = new Project();
afterAll(() => project.close());
const ini = project.write('hosts.ini', '[web]\nsrv01 ansible_port=2222\n[win]\nwin1 ansible_connection=winrm\n');
const csv = project.write('a.csv', 'Name,Asset Tag\nsrv01.corp.example,AST-1\nx.eu.example,\nx.us.example,\nx,\n');
const files = ['-i', 'hosts.ini', '-i', 'a.csv'];

test.concurrent('hosts list needs no config and starts nothing', async () => {
  const { code, json } = await project.cli('hosts', 'list', 'web', ...files);
  expect(code).toBe(0);
  expect(json).toEqual({
    hosts: [
      {
        key: 'srv01',
        names: ['srv01', 'srv01.corp.example', 'AST-1'],
        address: 'srv01',
        port: 2222,
        groups: ['web'],
        sources: [
          { file: csv, row: 1 },
          { file: ini, line: 2 },
        ],
      },
    ],
    ambiguous: [{ sources: [{ file: csv, row: 4 }], why: expect.stringContaining('x.eu.example or x.us.example') }],
  });
  expect(existsSync(`${project.dir}/.wavelock`)).toBe(false);
});

test.concurrent('hosts list says what cannot be used', async () => {
  const { stdout } = await project.text('hosts', 'list', ...files);
  expect(stdout).toMatch(/^Unusable: win1: .*winrm.*\nAmbiguous: .*a.csv row 4: .*\n4 hosts.$/m);
});

test.concurrent('hosts resolve exits 2 unless every name is found', async () => {
  const { code, json } = await project.cli('hosts', 'resolve', 'ast-1', 'x', 'nope', ...files);
  expect(code).toBe(2);
  expect(json.results).toMatchObject([
    { name: 'ast-1', status: 'found', key: 'srv01' },
    { name: 'x', status: 'ambiguous' },
    { name: 'nope', status: 'unknown' },
  ]);
});

test.concurrent("hosts resolve uses the config's inventory, domains and aliases", async () => {
  project.write('site/w.yaml', { inventory: '../hosts.ini', domains: ['lan.example'], aliases: { srv01: ['A7'] } });
  const { code, json } = await project.cli('-c', 'site/w.yaml', 'hosts', 'resolve', 'srv01.lan.example', 'A7');
  expect([code, ...json.results.map(({ key }) => key)]).toEqual([0, 'srv01', 'srv01']);
});

test.concurrent('having no inventory is an error', async () => {
  const { code, json } = await project.cli('hosts', 'list');
  expect([code, json.error.message]).toEqual([2, expect.stringContaining('-i FILE')]);
});
