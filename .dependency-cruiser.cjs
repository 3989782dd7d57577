const forbid = (name, comment, from, to) => ({ name, comment, severity: 'error', from, to });
const atRunTime = { dependencyTypesNot: ['type-only'] };

/** From the top down. A part may import only from the rows below its own, and that goes for types too. */
const LAYERS = [
  ['cli/'],
  ['console/'],
  ['worker\\.ts', 'index\\.ts'],
  ['workflows/'],
  ['activities/'],
  ['patching/', 'deploys/'],
  ['records/'],
  ['hosts/'],
  ['platform/'],
];
const anyOf = (parts) => `^src/(${parts.join('|')})`;
const RULES = '^src/[^/]+/rules/';

module.exports = {
  forbidden: [
    forbid('no-cycles', 'Data flows one way.', {}, { circular: true, viaOnly: atRunTime }),
    forbid(
      'everything-resolves',
      'An import that is not found escapes the other rules.',
      {},
      { couldNotResolve: true },
    ),
    forbid(
      'everything-has-a-layer',
      'Give a new folder its row in LAYERS.',
      { path: '^src/', pathNot: anyOf(LAYERS.flat()) },
      {},
    ),
    ...LAYERS.flatMap((row, index) =>
      row.map((part) =>
        forbid(
          'no-arrow-upward',
          'A part builds only on those below it. Two in one row do not know each other.',
          { path: anyOf([part]) },
          { path: '^src/', pathNot: anyOf([part, ...LAYERS.slice(index + 1).flat()]) },
        ),
      ),
    ),
    forbid('deploys-need-no-hosts', 'A deploy runs on the worker.', { path: '^src/deploys/' }, { path: '^src/hosts/' }),
    forbid(
      'rules-are-pure',
      "Workflows load them, and they are tested without a server. Only messages.ts may use the SDK's definitions.",
      { path: RULES, pathNot: '/messages\\.ts$' },
      { pathNot: RULES },
    ),
    forbid(
      'messages-are-definitions',
      'Workflows and clients both load them.',
      { path: `${RULES}messages\\.ts$` },
      { pathNot: `${RULES}|@temporalio/(workflow|common)/` },
    ),
    forbid(
      'workflows-import-only-rules',
      'They must be deterministic. Activities come in as types.',
      { path: '^src/workflows/' },
      { pathNot: `${RULES}|^src/(workflows|activities)/|@temporalio/(workflow|common)/` },
    ),
    forbid(
      'activities-belong-to-the-worker',
      'Only the worker builds them.',
      { pathNot: '^src/(activities/|worker\\.ts)' },
      { path: '^src/activities/', ...atRunTime },
    ),
    forbid(
      'workflows-by-name',
      'Other code starts workflows by their type names.',
      { pathNot: '^src/workflows/' },
      { path: '^src/workflows/' },
    ),
    forbid(
      'activities-are-bindings',
      "Only they know that they run in Temporal's worker.",
      { pathNot: '^src/activities/' },
      { path: '@temporalio/activity/' },
    ),
    forbid(
      'reports-are-on-top',
      'The core says what happened, and a report only shows it.',
      { path: '^src/patching/', pathNot: '^src/patching/(report|client)/' },
      { path: '^src/patching/report/' },
    ),
    forbid(
      'hosts-know-no-temporal',
      'They can be tested and reused without a server.',
      { path: '^src/hosts/' },
      { path: '@temporalio/|^src/platform/temporal/' },
    ),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'require', 'node', 'default'] },
    tsPreCompilationDeps: true,
    tsConfig: { fileName: 'tsconfig.json' },
  },
};
