// The hosts and the config of the recorded installation. Files in a host's folder decide how it behaves.

/** Each group's size. Its hosts are `<group>1` and so on, and a scenario keeps to its own groups. */
const GROUPS = {
  web: 3,
  db: 2,
  off: 1,
  invited: 2,
  followed: 1,
  urgent: 1,
  stolen: 1,
  queued: 1,
  slot: 2,
  skip: 3,
  soak: 2,
  frozen: 2,
  broken: 1,
  undrained: 1,
  unhealthy: 1,
  absent: 1,
  lost: 1,
  unresolved: 1,
  busy: 1,
  pool: 2,
  carried: 3,
  paused: 2,
  filed: 1,
  signed: 1,
  late: 1,
  undone: 1,
  // Enough for a wave to work as a large one does.
  many: 801,
};

export const hostsOf = (group: keyof typeof GROUPS) =>
  Array.from({ length: GROUPS[group] }, (_, index) => `${group}${index + 1}`);

export const HOSTS = (Object.keys(GROUPS) as (keyof typeof GROUPS)[]).flatMap(hostsOf);

const waitWhile = (file: string) => `while test -e ${file}; do sleep 0.1; done`;

/** A file `hold` keeps an install running, and a file `fail` makes it fail. */
const patch = (name: string, reboot = false) => ({
  check: `test -e ${name}.done`,
  install: `echo run >> ${name}.runs; ${waitWhile('hold')}; ! test -e fail && touch ${name}.done`,
  reboot,
});

/** A file such as `before.hold` keeps a hook running, and one such as `before.fails` makes it fail. */
const hook = (kind: string) =>
  `cd "hosts/$WAVELOCK_HOST"; touch ${kind}.ran; ${waitWhile(`${kind}.hold`)}; ! test -e ${kind}.fails`;

export const CONFIG = {
  inventory: ['hosts.ini'],
  commandPatches: {
    fix: patch('fix'),
    fix2: patch('fix2'),
    kernel: patch('kernel', true),
    kernel2: patch('kernel2', true),
  },
  limits: {
    db: { hosts: 'db*', maxDown: 1 },
    slot: { hosts: 'slot*', maxDown: 1 },
    pool: { hosts: 'pool*', maxDown: 1 },
  },
  hooks: [
    {
      hosts: ['db*', 'soak*', 'undrained*', 'unhealthy*', 'absent*', 'lost*'],
      before: hook('before'),
      health: hook('health'),
      after: hook('after'),
    },
  ],
  notify: [{ urlEnv: 'WEBHOOK', events: ['failed'] }],
  schedules: { nightly: { wave: 'nightly.yaml', cron: '0 2 * * *' } },
  deploys: {
    site: { version: 'echo v1', command: { live: 'touch live; cat live', deploy: 'echo $WAVELOCK_VERSION > live' } },
    api: {
      command: {
        live: 'touch api.live; cat api.live',
        deploy: `touch api.ran; ${waitWhile('api.hold')}; echo $WAVELOCK_VERSION > api.live`,
      },
    },
  },
};
