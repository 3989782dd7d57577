import { describe, expect, test } from 'vitest';
import { joined, keys, load } from './support.js';

const connection = (content, options?) => load(content, options).machines[0].connection as any;

describe('host lines', () => {
  test.each([
    ['db[08:10].example:2222', ['db08.example', 'db09.example', 'db10.example'], 2222],
    ['n[a:e:2]', ['na', 'nc', 'ne'], null],
    ['n[:1]', ['n0', 'n1'], null],
    ['2001:DB8:0::1', ['2001:db8::1'], null],
    ['[2001:db8::1]', ['2001:db8::1'], null],
    ['[2001:db8::1]:2222', ['2001:db8::1_2222'], 2222],
    ['a note="x # y" ansible_port=23 # it\'s a comment', ['a'], 23],
  ])('%s', (line, expected, port) => {
    const { machines } = load(`[web]\n${line}\n`);
    expect(machines.map((it) => [it.key, it.port])).toEqual(expected.map((key) => [key, port]));
  });

  test.each([
    ['a[1:99999999999]', /hosts:2: .* limit of 50000/],
    ['a[1:999]b[1:999]', /hosts:2: .* limit of 50000/],
    ['a[9:1]', /hosts:2: .* faulty range/],
    ['a[01:100]', /hosts:2: .* faulty range/],
    ['a ansible_password=hunter2 hunter2', /hosts:2: word 3 is not key=value. Quote a value that holds spaces.$/],
    ['a x="open', /hosts:2: a quote is not closed/],
    ['a:1\na:2', /hosts:3: a is listed with two ports/],
    ['[my group]', /hosts:2: a section must be/],
    ['[web:var]', /hosts:2: a section must be/],
    ['[wbe:vars]\na=1', /hosts:2: no file defines the group wbe/],
    ['[a:children]\nb\n[b:children]\na', /hosts:5: the group a would contain itself/],
  ])('refuses %j', (text, message) => {
    expect(() => load(`[web]\n${text}\n`)).toThrow(message);
  });
});

describe('connections', () => {
  test('carry what ssh needs, and no secret', () => {
    const { machines, dir } = load(
      'a ansible_host=10.0.0.1 ansible_port=23 ansible_user=ops ansible_password=hunter2 ansible_become=no\n' +
        '[all:vars]\nansible_become_pass=hunter2\nansible_private_key_file=keys/id # since May\n' +
        `ansible_ssh_common_args='-Fcfg -o ProxyCommand="ssh -W %h:%p gw"'\nansible_shell_type=powershell`,
    );
    expect(machines[0].connection).toEqual({
      kind: 'ssh',
      destination: '10.0.0.1',
      port: 23,
      user: 'ops',
      identityFile: `${dir}/keys/id`,
      args: ['-F', `${dir}/cfg`, '-o', 'ProxyCommand=ssh -W %h:%p gw'],
      become: false,
      windows: true,
    });
    expect(JSON.stringify(machines)).not.toContain('hunter2');
  });

  test.each([
    ['ansible_connection=winrm', /winrm/],
    ['ansible_host="{{ ip }}"', /ansible_host is a template/],
    ['ansible_host=-oProxyCommand=id', /address/],
    ['ansible_host="a;id"', /address/],
    ['ansible_user="$(id)"', /user/],
    ['ansible_user=-l', /user/],
    ['ansible_port=70000', /port/],
    ['ansible_ssh_extra_args="-v other-host"', /no ssh option/],
    ['wavelock_folder=a', /needs ansible_connection=local/],
    ['ansible_connection=local wavelock_folder="{{ x }}"', /wavelock_folder is a template/],
  ])('%s makes only that host unusable', (vars, why) => {
    const { machines } = load(`a ${vars}\nb other="{{ x }}"`);
    expect(machines.map((it) => it.connection)).toMatchObject(
      [{ kind: 'unusable', why }, { kind: 'ssh' }].map(matchWhy),
    );
  });
  const matchWhy = ({ kind, why }: any) => (why ? { kind, why: expect.stringMatching(why) } : { kind });

  test('practice hosts are their folders, and other local hosts are the worker', () => {
    const inventory = load(
      'a wavelock_folder=one\nb wavelock_folder=./one/\nc wavelock_folder=two\nd\ne\n[all:vars]\nansible_connection=local',
    );
    expect(joined(inventory)).toEqual(['a b', 'c', 'd e']);
    expect(inventory.get('c')?.connection).toEqual({ kind: 'practice', folder: `${inventory.dir}/two` });
  });

  test('vaulted values matter only where they are needed', () => {
    const vaulted = '!vault |\n  $ANSIBLE_VAULT;1.1;AES256\n  6162';
    const { machines } = load({
      hosts: 'a\nb\nc\nd',
      'group_vars/all/vault.yml': '$ANSIBLE_VAULT;1.1;AES256\n6162',
      'host_vars/a.yml': `ansible_host: ${vaulted}`,
      'host_vars/b.yml': `ansible_become_password: ${vaulted}`,
      'host_vars/c.yml': '$ANSIBLE_VAULT;1.1;AES256\n6162',
      'host_vars/d/vault.yml': '$ANSIBLE_VAULT;1.1;AES256\n6162',
    });
    expect(machines.map((it) => it.connection.kind)).toEqual(['unusable', 'ssh', 'unusable', 'ssh']);
  });
});

describe('variable precedence', () => {
  const layers = [
    ['hosts', '[all:vars]\nansible_user=all'],
    ['hosts', '[prod:vars]\nansible_user=parent'],
    ['hosts', '[web:vars]\nansible_user=child'],
    ['hosts', '[app:vars]\nansible_user=priority\nansible_group_priority=5'],
    ['group_vars/all.yml', 'ansible_user: all-file'],
    ['group_vars/web/main.yaml', 'ansible_user: group-file'],
    ['hosts', '[web]\na ansible_user=host'],
    ['host_vars/a', 'ansible_user: host-file'],
  ];
  test.each(layers.map((_, index) => index))('layer %i outranks those before it', (top) => {
    const files = { hosts: '[web]\na\n[app]\na\n[prod:children]\nweb\napp\n' };
    for (const [file, text] of layers.slice(0, top + 1).reverse()) files[file] = `${files[file] ?? ''}${text}\n`;
    expect(connection(files).user).toBe(/ansible_user[=: ]+(.*)/.exec(layers[top][1])![1]);
  });

  test("one file's all:vars leave another file's hosts alone, while groups span files", () => {
    const inventory = load({
      'a.ini': '[web]\na\n[all:vars]\nansible_connection=local',
      'b.ini': '[db]\nb\n[prod:children]\nweb\ndb',
      'c.ini': '[prod:vars]\nansible_user=ops',
    });
    expect(inventory.select(['prod']).map((it) => it.connection)).toMatchObject([
      { kind: 'local' },
      { kind: 'ssh', user: 'ops' },
    ]);
  });
});

describe('YAML, JSON and folders', () => {
  test('anchors, merges and numbers that are names, without an extension', () => {
    const { machines } = load(
      '# hosts\nweb:\n  hosts:\n    a: &a {ansible_port: 23, ansible_user: x}\n    010:\n      <<: *a\n      ansible_user: y\n',
    );
    expect(machines).toMatchObject([
      { key: '010', port: 23, connection: { user: 'y' }, sources: [{ line: 5 }] },
      { key: 'a', port: 23, groups: ['web'] },
    ]);
  });

  test.each([
    ['web:\n  a:\n  b:\n', /:2: a is not expected in the group web/],
    ['web:\n  hosts:\n    - a\n', /:2: hosts must be a mapping/],
    ['plugin: amazon.aws.aws_ec2\n', /ansible-inventory --list/],
    ['a: &a\n  children:\n    b: *a\n', /would contain itself/],
    ['a: &a\n  <<: *a\n', /without end/],
    ['{"_meta": {"hostvars": {}},}', /not valid JSON/],
  ])('refuses %j', (text, message) => {
    expect(() => load({ 'hosts.yml': text })).toThrow(message);
  });

  test('the output of ansible-inventory --list', () => {
    const hostvars = {
      a: { ansible_host: { __ansible_unsafe: '10.0.0.1' }, ansible_port: 23 },
      b: { ansible_host: { __ansible_vault: 'x' } },
    };
    const list = {
      _meta: { hostvars },
      all: { children: ['ungrouped', 'web', 'empty'] },
      web: { hosts: ['a'] },
      db: ['b'],
    };
    const inventory = load({ 'list.json': JSON.stringify(list) });
    expect(inventory.machines).toMatchObject([
      { address: '10.0.0.1', port: 23, groups: ['web'] },
      { address: null, connection: { kind: 'unusable' } },
    ]);
    expect(inventory.select(['empty'])).toEqual([]);
  });

  test('a folder, whose notes are passed over and whose files are watched', () => {
    const inventory = load(
      {
        'inv/1.ini': '[web]\na',
        'inv/sub/2.yml': 'db: {hosts: b}',
        'inv/README.md': 'Our hosts',
        'inv/1.ini~': 'old',
        'inv/group_vars/db': 'ansible_port: 23',
      },
      { inputs: ['inv'] },
    );
    expect(keys(inventory.machines)).toEqual(['a', 'b']);
    expect(inventory.get('b')?.port).toBe(23);
    const watched = ['inv', 'inv/sub/2.yml', 'inv/group_vars/db', 'inv/host_vars'].map(
      (it) => `${inventory.dir}/${it}`,
    );
    expect(inventory.paths).toEqual(expect.arrayContaining(watched));
  });

  test('a script is not run', () => {
    expect(() => load('#!/bin/sh\necho {}')).toThrow(/runs no inventory scripts/);
  });
});
