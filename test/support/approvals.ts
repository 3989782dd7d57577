// Four eyes without a console: the tests sign as it would, for people whom they make up.
import { join } from 'node:path';
import { Wavelock } from '../../src/index.js';
import { signerFor } from '../../src/patching/approvals/signatures.js';
import { loadConfig } from '../../src/platform/config/load.js';
import { ensureSecret } from '../../src/platform/console-secret.js';
import { until } from './project.js';
import type { Site } from './site.js';

/** Nobody signs in there. */
export const CONSOLE = { oidc: { issuer: 'https://id.corp.example', clientId: 'wavelock' } };

export class Board {
  readonly client: Wavelock;

  constructor(private readonly site: Pick<Site, 'client' | 'dir'>) {
    this.client = new Wavelock(site.client, 'wavelock');
    ensureSecret(this.config);
  }

  get config() {
    return loadConfig(join(this.site.dir, 'wavelock.yaml'));
  }

  signer(name: string, groups = ['board'], id = `id-${name}`) {
    return signerFor(this.config, 'default', { id, name, groups });
  }

  /** Gives what the wave asks for, once it waits. */
  asked(wave: string) {
    return until(async () => {
      const { waiting, planApproval } = await this.client.waveStatus(wave);
      return waiting.some(({ kind }) => kind === 'approval') && planApproval;
    }) as Promise<any>;
  }

  async approve(wave: string, ...names: string[]) {
    const { chain, digest } = await this.asked(wave);
    for (const name of names) await this.client.approvePlan(wave, { chain, digest, signer: this.signer(name) });
  }

  /** Past the client's own checks, so that the answer is the worker's. */
  async send(wave: string, signature: unknown) {
    const handle = this.site.client.workflow.getHandle(`wave/${wave}`);
    return ((await handle.executeUpdate('approve-plan', { args: [signature] })) as any).refusal;
  }

  /** Whether a workflow with this ID has ever been started. */
  knows(workflowId: string) {
    return this.site.client.workflow
      .getHandle(workflowId)
      .describe()
      .then(
        () => true,
        (error) => (error.name === 'WorkflowNotFoundError' ? false : Promise.reject(error)),
      );
  }
}
