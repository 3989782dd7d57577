// What an update is in the terms of the feeds. A scan has the source's version only for what is installed.
import { isPartOfKernel, kernelSourceOf, kernelVersionOf, pullsInKernel, releaseOfImage } from './kernels.js';

export interface BinaryUpdate {
  name: string;
  from: string | null;
  to: string;
  /** Those of the installed package. */
  source?: string;
  sourceVersion?: string;
}

export interface SourceUpdate {
  source: string;
  from: string;
  to: string;
}

const PARTS = /^(\d+:)?(.*?)(-[^-]*?)?(\+b\d+)?$/;

/** Undefined where the package's version does not tell. */
function sourceVersionAfter(from: string, sourceVersion: string, to: string): string | undefined {
  const [, epoch, upstream, revision] = PARTS.exec(from) ?? [];
  const [, sourceEpoch = '', sourceUpstream, sourceRevision] = PARTS.exec(sourceVersion) ?? [];
  const [, newEpoch = '', newUpstream = '', newRevision = ''] = PARTS.exec(to) ?? [];
  if (revision !== sourceRevision) return undefined;
  if (upstream === sourceUpstream)
    return `${(epoch ?? '') === sourceEpoch ? newEpoch : sourceEpoch}${newUpstream}${newRevision}`;
  // dmsetup 2:1.02.185-2 is of lvm2 2.03.16-2, and the two share only their revisions.
  return upstream === newUpstream ? `${sourceEpoch}${sourceUpstream}${newRevision}` : undefined;
}

export function sourceUpdateOf({ name, from, to, source, sourceVersion }: BinaryUpdate): SourceUpdate | undefined {
  if (from === null || source === undefined || sourceVersion === undefined) return undefined;
  if (isPartOfKernel({ name, source })) {
    if (!pullsInKernel(name) && releaseOfImage(name) === undefined) return undefined;
    // Ubuntu moves its hardware enablement kernels from series to series, and each has a source of its own.
    const series = /^\d+\.\d+/.exec(to)?.[0] ?? '';
    return {
      source: kernelSourceOf(source).replace(/(?<=-)\d+\.\d+$/, series),
      from: kernelVersionOf(from),
      to: kernelVersionOf(to),
    };
  }
  const after = sourceVersionAfter(from, sourceVersion, to);
  return after === undefined ? undefined : { source, from: sourceVersion, to: after };
}
