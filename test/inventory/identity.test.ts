import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { joined, keys, load } from './support.js';

const domains = ['corp.example'];

describe('joining', () => {
  test.each<[string, object | string, string[], object?]>([
    ['a short name and the only FQDN that has it', 'a\na.corp.example', ['a a.corp.example']],
    ['no short name that has an address of its own', 'a ansible_host=10.0.0.1\na.dmz.example', ['a', 'a.dmz.example']],
    ['unless domains says so', 'a ansible_host=10.0.0.1\na.corp.example', ['a a.corp.example'], { domains }],
    ['nothing outside the listed domains', 'a\na.dmz.example', ['a', 'a.dmz.example'], { domains }],
    [
      'addresses that differ only by the domain',
      'x ansible_host=a\ny ansible_host=A.corp.example',
      ['x y'],
      { domains },
    ],
    ['spellings of an IPv6 address', 'a ansible_host=fd00::1\nb ansible_host=FD00:0::01', ['a b']],
    [
      'port 22 and no port',
      'a ansible_host=h ansible_port=22\nb ansible_host=h\nc ansible_host=h ansible_port=23',
      ['a b', 'c'],
    ],
    ['aliases', 'a\nb\nc', ['AST-1 a b', 'c'], { aliases: { a: ['b', 'AST-1'], gone: ['AST-2'] } }],
    [
      'a row and the host whose address is its FQDN',
      {
        hosts: 'web ansible_host=n1.corp.example ansible_ssh_common_args="-J gw"',
        'a.csv': 'FQDN,Asset Tag\nn1.corp.example,A1',
      },
      ['A1 n1.corp.example web'],
    ],
    [
      'the namesake that has the same address',
      { hosts: 'a ansible_host=10.0.0.2', 'a.csv': 'FQDN,IP\na.eu.example,10.0.0.1\na.us.example,10.0.0.2' },
      ['a a.us.example', 'a.eu.example'],
    ],
    [
      'no rows by a label',
      { 'a.csv': 'Hostname,Name\na,shop.example.com\nb,shop.example.com' },
      ['a shop.example.com', 'b shop.example.com'],
    ],
    ['no guests by their hypervisor', { 'a.csv': 'Name,Host\na,esx.example\nb,esx.example' }, ['a', 'b']],
    ['no rows by a rounded serial', { 'a.csv': 'Name,Serial\na,1.23457E+11\nb,1.23457E+11' }, ['a', 'b']],
    ['a machine that a report repeats', { 'a.csv': `Name,Update\n${'a,KB1\n'.repeat(500)}` }, ['a']],
    ['no two machines by one alias', 'a\nb', ['X a', 'X b'], { aliases: { a: ['X'], b: ['X'] } }],
  ])('joins %s', (_, files, expected, options) => {
    const inventory = load(files, options);
    expect(inventory.ambiguous).toEqual([]);
    expect(joined(inventory)).toEqual(expected);
  });

  test.each<[object | string, RegExp, object?]>([
    ['a\na.eu.example\na.us.example', /a could be a.eu.example or a.us.example/],
    ['a\na.eu.example\na.us.example', /a could be/, { domains: ['eu.example', 'us.example'] }],
    ['a ansible_host=10.0.0.1\na.corp.example ansible_host=10.0.0.2', /different addresses/, { domains }],
    [{ 'a.csv': 'Name,Port\nnat.example,2201\nnat.example,2202' }, /different addresses, ports/],
    [{ 'a.csv': 'Name,IP\na,10.0.0.1\na,10.1.0.1' }, /nothing shows that they are one/],
    [{ 'a.csv': 'Name,Asset Tag\na,new\nb,new\nc,new\nd,new\ne,new' }, /placeholder/],
    [{ 'a.csv': 'Name,Serial\na,S1\nb,S2' }, /different serial numbers/, { aliases: { a: ['b'] } }],
    [{ 'a.csv': 'Name,OS\nN/A,Debian' }, /no name/],
  ])('finds %j ambiguous', (files, why, options) => {
    const inventory = load(files, options);
    expect(inventory.ambiguous.map((it) => it.why)).toEqual([expect.stringMatching(why)]);
    expect(() => inventory.select(['all'])).toThrow(why);
  });

  test('a row is reached by an address only if no other machine has it', () => {
    const { machines } = load({ 'a.csv': 'Name,IP\na,10.0.0.1\nb,10.0.0.2\nc,10.0.0.2\nd.example,10.0.0.4\ne f,' });
    expect(machines.map(({ address }) => address)).toEqual(['10.0.0.1', 'b', 'c', 'd.example', null]);
  });
});

describe('routes', () => {
  const behind = (name, args) => `${name} ansible_host=10.0.0.5 ansible_ssh_common_args='${args}'\n`;

  test('one address behind different jump hosts is different machines', () => {
    const hosts = [
      behind('a', '-J gw1'),
      behind('b', '-o ProxyJump=gw1'),
      behind('c', '-J gw2'),
      behind('d', '-o ProxyCommand="ssh -W %h:%p gw3"'),
      behind('e', '-C'),
      behind('f', '-o ProxyJump=none'),
      behind('g', '-l root@db1'),
    ];
    expect(joined(load(hosts.join('')))).toEqual(['a b', 'c', 'd', 'e f', 'g']);
  });

  test('the ssh config joins and separates, through Include', () => {
    const inventory = load({
      hosts: 'a\nb\nc\nd\n10.0.0.5',
      ssh_config: 'Include DIR/conf.d/*\nHost a b c d\n  HostName 10.0.0.5\n',
      'conf.d/sites': 'Host c\n  ProxyJump gw\nMatch originalhost d\n  Port 23\n',
    });
    expect(joined(inventory)).toEqual(['10.0.0.5 a b', 'c', 'd']);
    expect(inventory.paths).toContain(`${inventory.dir}/conf.d/sites`);
  });

  test('a jump host of one name in two ssh configs may be two hosts', () => {
    const files = {
      hosts: behind('a', '-F x/cfg') + behind('b', '-F y/cfg'),
      'x/cfg': 'ProxyJump gw',
      'y/cfg': 'ProxyJump gw',
    };
    expect(joined(load(files))).toEqual(['a', 'b']);
  });

  test.each([
    ['Match exec "true"\n  ProxyJump gw', ['a', 'b']],
    ['CanonicalizeHostname yes', ['a', 'b']],
    ['Host "unclosed', ['a', 'b']],
    ['Match exec "true"\n  Compression yes', ['a b']],
  ])('after %j the hosts are %j', (text, expected) => {
    expect(joined(load({ hosts: 'a\nb', ssh_config: `${text}\nHost a b\n  HostName 10.0.0.5\n` }))).toEqual(expected);
  });

  test('a host with its own ssh config has every name that waves use', () => {
    const inventory = load(
      {
        hosts: '[lab]\nsrv001\n[all:vars]\nansible_ssh_common_args=-F DIR/lab/cfg',
        'assets.csv': 'FQDN,Asset ID\nsrv001.corp.example,AST-1',
        'lab/cfg':
          'Host srv001\n  HostName 127.0.0.9\nMatch !host 127.0.0.*\n  ProxyCommand false\nHost *\n  Port 2222',
      },
      { domains },
    );
    for (const name of ['SRV001', 'srv001.corp.example.', 'ast-1', 'CORP\\srv001$', '127.0.0.9', '127.0.0.9:2222']) {
      expect(inventory.resolve(name), name).toEqual({ status: 'found', key: 'srv001' });
    }
    expect(inventory.machines).toMatchObject([
      { connection: { destination: 'srv001', args: ['-F', `${inventory.dir}/lab/cfg`] } },
    ]);
  });
});

describe('keys', () => {
  test('stay as an inventory gains exports, aliases and domains', () => {
    const files = {
      hosts: 'srv01\nsrv02.corp.example',
      'a.csv': 'Name,Asset Tag\nsrv01.corp.example,A1\nsrv02,A2\nsrv02.us.example,A3',
    };
    expect(keys(load(files.hosts, { domains }).machines)).toEqual(['srv01', 'srv02']);
    const grown = load(files, { domains: [...domains, 'dmz.example'], aliases: { a: ['srv01'] } });
    expect(keys(grown.machines)).toEqual(['srv01', 'srv02', 'srv02.us.example']);
  });

  test('a replaced key finds its own machine, and never a namesake', () => {
    expect(load('node1 ansible_host=h\nn1 ansible_host=h').get('node1')?.key).toBe('n1');
    expect(load('a.dmz.example').get('a')).toBeUndefined();
    const both = load('a.eu.example\na.us.example', { domains: ['eu.example', 'us.example'] });
    expect([both.resolve('a').status, both.get('a')?.key]).toEqual(['ambiguous', 'a.eu.example']);
  });

  test('namesakes in two inventories stay two machines', () => {
    const inventory = load({
      'a.ini': '[prod]\nweb ansible_host=10.0.0.1',
      'b.ini': '[test]\nweb ansible_host=10.1.0.1',
    });
    expect(inventory.resolve('web')).toMatchObject({
      status: 'ambiguous',
      candidates: ['web@10.0.0.1', 'web@10.1.0.1'],
    });
    expect(inventory.select(['prod'])).toMatchObject([{ key: 'web@10.0.0.1', groups: ['prod'] }]);

    const site = (name) => `[${name}]\nweb\n[${name}:vars]\nansible_ssh_common_args=-J ${name}`;
    const sites = load({ 'a.ini': site('eu'), 'b.ini': site('us') });
    expect(sites.select(['eu'])).toMatchObject([{ groups: ['eu'], connection: { args: ['-J', 'eu'] } }]);
  });

  test('a second inventory may add groups to a host', () => {
    const { machines } = load({ 'a.ini': '[web]\na ansible_host=10.0.0.1', 'b.ini': '[canary]\na' });
    expect(machines).toMatchObject([{ key: 'a', address: '10.0.0.1', groups: ['canary', 'web'] }]);
  });

  test('are distinct, resolve to their machines, and do not depend on the order of rows or files', () => {
    const maybe = (...values) => fc.constantFrom('', '', '', ...values);
    const name = fc
      .tuple(fc.constantFrom('a', 'A', 'b', 'c', 'd', 't1'), maybe('.eu.example', '.us.example'))
      .map((parts) => parts.join(''));
    const address = maybe('10.0.0.1', '10.0.0.2', 'a.eu.example');
    const row = fc.tuple(
      fc.oneof(name, maybe('EU\\a', '10.0.0.1')),
      maybe('EU', 'us.example'),
      address,
      maybe('23'),
      maybe('S1', 'S2'),
      maybe('T1', 'T2'),
    );
    const host = fc.tuple(
      name,
      address,
      maybe('ansible_port=23', 'ansible_ssh_extra_args=-Jgw', 'ansible_connection=local', 'ansible_connection=winrm'),
    );
    const rows = fc.array(
      row.map((cells) => cells.join()),
      { maxLength: 5 },
    );
    const hosts = fc
      .uniqueArray(host, { maxLength: 4, selector: ([it]) => it })
      .map((list) => list.map(([it, at, more]) => `${it} ${at && `ansible_host=${at}`} ${more}`));
    const shuffled = (lists) =>
      lists.chain((list) => fc.tuple(fc.constant(list), fc.shuffledSubarray(list, { minLength: list.length })));
    const header = 'Name,Domain,IP,Port,Serial,Asset Tag';
    const options = fc.record({
      domains: fc.subarray(['eu.example', 'us.example']),
      aliases: fc.constantFrom({}, { b: ['c', 'X'] }),
    });

    const property = fc.property(
      shuffled(hosts),
      shuffled(hosts),
      shuffled(rows),
      shuffled(rows),
      shuffled(fc.constant(['1.ini', '2.ini', '1.csv', '2.csv'])),
      options,
      (ini1, ini2, csv1, csv2, inputs, settings) => {
        const [first, second] = [0, 1].map((order) => {
          const files = {
            '1.ini': ini1[order].join('\n'),
            '2.ini': ini2[order].join('\n'),
            '1.csv': [header, ...csv1[order]].join('\n'),
            '2.csv': [header, ...csv2[order]].join('\n'),
          };
          const inventory = load(files, { ...settings, inputs: inputs[order] });
          for (const { key } of inventory.machines) expect(inventory.resolve(key)).toEqual({ status: 'found', key });
          expect(new Set(keys(inventory.machines)).size).toBe(inventory.machines.length);
          const machines = inventory.machines.map(({ sources, ...rest }) => ({ ...rest, sources: sources.length }));
          return { machines, ambiguous: inventory.ambiguous.map(({ why }) => why).sort() };
        });
        expect(second).toEqual(first);
      },
    );
    fc.assert(property, { seed: 4711, numRuns: 500 });
  });
});
