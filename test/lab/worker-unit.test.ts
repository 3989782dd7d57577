// The worker's systemd unit, set up as docs/operations.md says, in a container.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Container } from '../support/machines.js';
import { ROOT, until } from '../support/project.js';
import { Site } from '../support/site.js';
import { WaveDriver } from '../support/waves.js';

let machine: Container;
let lab: WaveDriver;

const unitShows = async (property: string) =>
  (await machine.sh(`systemctl show --value -p ${property} wavelock-worker`)).trim();
const untilPolling = (times: number) =>
  until(async () => {
    const log = await machine.lines('journalctl -u wavelock-worker');
    return log.filter((line) => line.includes('Worker is polling')).length === times;
  });
const waveWith = (patch: string) => lab.finish({ name: patch, hosts: ['machine'], patches: [patch] });

beforeAll(async () => {
  lab = new WaveDriver(await Site.create());
  machine = await Container.up(`--bind-ro=${ROOT}:/opt/wavelock`, `--bind-ro=${process.execPath}:/usr/local/bin/node`);
  const marks = (name: string) => ({ check: `test -e /root/${name}`, install: `touch /root/${name}` });
  const config = { inventory: ['hosts.ini'], commandPatches: { first: marks('first'), second: marks('second') } };
  const keyFile = (name: string) => readFileSync(join(machine.image, name), 'utf8');
  await machine.sh(`set -e
    printf '#!/bin/sh\\nexec node /opt/wavelock/dist/cli/main.js "$@"\\n' >/usr/local/bin/wavelock
    chmod +x /usr/local/bin/wavelock
    mkdir -p /srv/wavelock/.ssh; cd /srv/wavelock
    echo '${JSON.stringify(config)}' >wavelock.yaml
    echo 'machine ansible_host=127.0.0.1 ansible_port=${machine.port} ansible_user=ops' >hosts.ini
    (umask 077; echo '${keyFile('id_ed25519')}' >.ssh/id_ed25519)
    echo '${keyFile('known_hosts').replace('machine', `[127.0.0.1]:${machine.port}`)}' >.ssh/known_hosts

    useradd --system --home-dir /srv/wavelock wavelock
    chown -R wavelock: /srv/wavelock
    install -D -m 600 /dev/null /etc/wavelock/worker.env
    echo TEMPORAL_ADDRESS=${lab.site.server.address} >/etc/wavelock/worker.env
    cp /opt/wavelock/production/wavelock-worker.service /etc/systemd/system/
    systemctl enable --now wavelock-worker`);
  await untilPolling(1);
});
afterAll(async () => {
  await machine?.close();
  await lab?.site.close();
});

test('it patches a host, as its own user', async () => {
  expect(await waveWith('first')).toMatchObject({ compliant: true, totals: { installed: 1 } });
  expect(await machine.lines(`ls /root; ps -o user= -p ${await unitShows('MainPID')}`)).toEqual(['first', 'wavelock']);
});

test('it comes back by itself after a kill, and stops cleanly', async () => {
  await machine.sh(`kill -KILL ${await unitShows('MainPID')}`);
  await untilPolling(2);
  expect(await waveWith('second')).toMatchObject({ compliant: true, totals: { installed: 1 } });
  await machine.sh('systemctl stop wavelock-worker');
  expect([await unitShows('Result'), await unitShows('ExecMainStatus')]).toEqual(['success', '0']);
});
