const forbid = (name, comment, from, to) => ({ name, comment, severity: 'error', from, to });
const atRunTime = { dependencyTypesNot: ['type-only'] };

module.exports = {
  forbidden: [
    forbid('no-cycles', 'Data flows one way.', {}, { circular: true, viaOnly: atRunTime }),
    forbid('model-is-pure', 'Workflows load it.', { path: '^src/model/' }, { pathNot: '^src/model/' }),
    forbid(
      'workflows-are-deterministic',
      'They may load only the model and the workflow SDK; activities come in as types.',
      { path: '^src/workflows/' },
      { pathNot: '^src/(workflows|model)/|@temporalio/(workflow|common)/', ...atRunTime },
    ),
    forbid('cli-is-on-top', 'Nothing builds on the CLI.', { pathNot: '^src/cli/' }, { path: '^src/cli/' }),
    forbid(
      'workflows-by-name',
      'Other code starts workflows by their type names.',
      { pathNot: '^src/workflows/' },
      { path: '^src/workflows/', ...atRunTime },
    ),
    forbid(
      'activities-belong-to-the-worker',
      'Only the worker builds them.',
      { pathNot: '^src/(activities/|workflows/|worker\\.ts)' },
      { path: '^src/activities/' },
    ),
    forbid(
      'remote-is-below-drivers',
      'Transports know no driver.',
      { path: '^src/remote/' },
      { path: '^src/drivers/' },
    ),
    forbid(
      'host-code-is-free-of-temporal',
      'It can be tested and reused without a server.',
      { path: '^src/(drivers|remote|inventory|calendar|files)/' },
      { path: '@temporalio/|^src/client/' },
    ),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    tsConfig: { fileName: 'tsconfig.json' },
  },
};
