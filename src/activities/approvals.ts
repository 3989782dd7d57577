// Four eyes: what the worker's config and secret say about a wave's hosts and signatures.
import { type Frozen, freezePlan } from '../patching/approvals/freeze.js';
import { verifySignature } from '../patching/approvals/signatures.js';
import type { Pages } from '../patching/client/pages.js';
import type { Grant, Guard } from '../patching/rules/approvals.js';
import type { Act, Verification } from '../patching/rules/signed.js';
import type { WaveRules } from '../patching/rules/wave.js';
import type { Site } from '../patching/site.js';
import type { Reloading } from '../platform/files/reloading.js';
import { heartbeating } from './context.js';

export interface ApprovalActivities {
  freezePlan(this: void, rules: WaveRules, planPages: string[], earlier: Grant[]): Promise<Frozen>;
  readGuards(this: void, hosts: string[]): Promise<Guard[]>;
  verifySignature(this: void, signature: string, act: Act): Promise<Verification>;
}

export function approvalActivities(needs: {
  pages: Pages;
  site: Reloading<Site>;
  namespace: string;
}): ApprovalActivities {
  const { pages, site, namespace } = needs;
  return {
    freezePlan: (rules, planPages, earlier) => heartbeating(() => freezePlan(pages, rules, planPages, earlier)),
    readGuards: (hosts) => Promise.resolve(site.current().guardsAmong(hosts)),
    verifySignature: (signature, act) =>
      Promise.resolve(verifySignature(site.current().config, namespace, signature, act)),
  };
}
