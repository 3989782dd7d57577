// Feeds name a kernel by its source, and hosts get it in packages of other sources, with versions of their own.

const IMAGE = /^linux-image-(?:unsigned-)?(\d+\.\d+[^:]*?)(?:-unsigned)?(?::.*)?$/;
/** Sources whose names only look like a kernel's. */
const OTHER_SOURCES = /^linux-(atm|base|firmware|ftpd|minidisc|show-player|sysctl|user-chroot|wlan|entra|igd)/;
const WRAPPER = /^linux-(signed|meta|latest)/;
const PART =
  /^linux-(.*-)?(image|headers|modules|tools|kbuild|compiler|config|doc|source|support|buildinfo|libc-dev|bpf-dev|base|binary)\b/;
const DEBIAN_ARCHITECTURE = /-(amd64|arm64|i386)$/;

/** For a package that holds a kernel, what `uname -r` says under it. */
export const releaseOfImage = (name: string): string | undefined =>
  /-dbg(sym)?(:|$)/.test(name) ? undefined : IMAGE.exec(name)?.[1];

/** Such as `cloud-amd64`. A host boots the latest kernel of the flavour that it runs. */
export const flavourOf = (release: string): string => release.replace(/^[^-]*(-\d[^-]*)?-?/, '');

export const isKernelSource = (source: string): boolean => /^linux(-|$)/.test(source) && !OTHER_SOURCES.test(source);

/** `linux-signed-amd64` and `linux-meta-aws` stand for `linux` and `linux-aws`. */
export const kernelSourceOf = (source: string): string =>
  source.replace(WRAPPER, 'linux').replace(DEBIAN_ARCHITECTURE, '');

/**
 * Images, modules and headers of a kernel, and the packages that pull them in. They expose a host only by being booted.
 * The programs that a kernel's source also builds are judged like any other package.
 */
export const isPartOfKernel = ({ name, source }: { name: string; source: string }): boolean =>
  isKernelSource(source) && (WRAPPER.test(source) || PART.test(name));

/** A package such as `linux-image-generic`, whose updates bring the next kernel. */
export const pullsInKernel = (name: string): boolean => /^linux-image-(?!unsigned-|\d)/.test(name);

/** Those, and the ones that keep headers and tools in step with it. */
export const followsKernel = (it: { name: string; source: string }): boolean =>
  isPartOfKernel(it) &&
  (/^linux-(meta|latest)/.test(it.source) || /^linux-(image|headers)-(?!unsigned-|\d)/.test(it.name));

/** Ubuntu's `5.15.0.91.88` pulls in `5.15.0-91.101`, and each of its kernel updates has a new fourth number. */
export const kernelVersionOf = (version: string): string =>
  version.replace(/^(\d+\.\d+\.\d+)\.(\d+)\.\d[^-]*$/, '$1-$2.99999');
