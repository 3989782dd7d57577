// A project with a real Temporal server of its own, and workers as separate processes.
import { TestWorkflowEnvironment } from '@temporalio/testing';
import { DefaultLogger, Runtime } from '@temporalio/worker';
import { SEARCH_ATTRIBUTES } from '../../src/platform/rules/search.js';
import CLUSTER_DEFAULTS from './cluster-defaults.json';
import { Project, until } from './project.js';

Runtime.install({ logger: new DefaultLogger('ERROR'), shutdownSignals: [] });

export const TEMPORAL = process.env.WAVELOCK_TEMPORAL_BIN ?? 'temporal';

/** The development server is laxer than a real one, so it gets a real one's defaults. It can pause workflows too. */
const DYNAMIC_CONFIG = {
  ...CLUSTER_DEFAULTS,
  'frontend.WorkflowPauseEnabled': true,
  // A workflow that has just closed can be deleted only after these, which take half a minute by default.
  'history.transferProcessorUpdateAckInterval': '"1s"',
  'history.visibilityProcessorUpdateAckInterval': '"1s"',
};
export const CLUSTER_SETTINGS = [
  ...Object.entries(DYNAMIC_CONFIG).flatMap(([key, value]) => ['--dynamic-config-value', `${key}=${value}`]),
  ...Object.values(SEARCH_ATTRIBUTES).flatMap((name) => ['--search-attribute', `${name}=Keyword`]),
];

const startServer = () =>
  TestWorkflowEnvironment.createLocal({
    server: {
      executable: { type: 'existing-path', path: TEMPORAL },
      log: { format: 'pretty', level: 'never' },
      extraArgs: CLUSTER_SETTINGS,
    },
  });

export class Site extends Project {
  server!: TestWorkflowEnvironment;
  worker!: ReturnType<Project['start']>;

  static async create() {
    const site = new Site();
    // The SDK gives a server five seconds to start, which a busy machine can miss.
    site.server = await startServer().catch(startServer).catch(startServer);
    site.configure({});
    return site;
  }

  get client() {
    return this.server.client;
  }

  /** Writes wavelock.yaml. A running worker follows the change. */
  configure(config: object) {
    this.write('wavelock.yaml', { temporal: { address: this.server.address }, ...config });
  }

  async startWorker(env = {}) {
    const worker = this.start(['worker'], env);
    await until(() => {
      if (worker.child.exitCode !== null) throw new Error(`The worker ended:\n${worker.output.stderr}`);
      return worker.output.stderr.includes('Worker is polling');
    });
    return (this.worker = worker);
  }

  /** Runs Temporal's own CLI against this server. */
  temporal(...args: string[]) {
    return this.spawn(TEMPORAL, [...args, '--address', this.server.address]).ended;
  }

  override async close() {
    await super.close();
    await this.server.teardown();
  }
}
