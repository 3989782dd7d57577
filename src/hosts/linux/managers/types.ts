/** What a person can do about a host, worded to fit into a sentence. */
export interface Remedies {
  /** Completes "To finish the half-installed packages, …". */
  readonly halfInstalled: string;
  /** Completes "The install script failed. Remove the cause, …". */
  readonly failedScript: string;
}

/**
 * A package manager is a folder with this entry and a shell script. Nothing outside the folder asks for its name:
 * where managers differ, the difference is a member here or a function there. None of either is optional.
 *
 * The script is POSIX shell with `local`, and runs as root with LC_ALL=C and globbing off. It may use what
 * ../shell/inspect.sh and ../shell/state.sh define. For the manager NAME it defines:
 *
 *     NAME_detect             Succeeds if this is the host's manager.
 *     NAME_database           Prints what is installed, as the records of ../awk/database.awk.
 *     NAME_contents           Prints the same with each package's source, as `has` of ../awk/scan.awk.
 *     NAME_advice             Prints `advises` of that file for the repositories' advisories, installed or not.
 *     NAME_holder             Succeeds, and sets $holder, if a process holds the manager's lock.
 *     NAME_causes RELEASE     Calls `cause` with each record of ../awk/reboot.awk. RELEASE is the running kernel.
 *     NAME_refresh            Refreshes the package index. Fails if any repository cannot be read.
 *     NAME_writable           Succeeds unless the system is mounted so that nothing can be installed.
 *     NAME_plan KIND NAME...  Prints what the manager itself would install and keep back, by a dry run. KIND is `set`,
 *                             `advisory` or `cve` with one name, or `packages` with those that a wave names. For
 *                             `packages` it may print other packages too.
 *     NAME_offers ID...       Prints the versions that the repositories offer, and what the host thinks of each.
 *     NAME_available GLOB...  Prints `available NAME VERSION` for each package that matches, and maybe for others.
 *     NAME_without BANS COMMAND...
 *                             Runs a function of this list so that the manager takes none of the words in BANS, which
 *                             are NAME=VERSION or NAME=*. It changes no setting of the host, and may set $barred.
 *     NAME_simulate PIN...    Prints what installing would change. Fails if the manager refuses. Unless $thorough is set,
 *                             it may leave out a slow check that NAME_install makes before it changes anything.
 *     NAME_cache              Prints the folder of its downloads.
 *     NAME_sizes PIN...       Prints `fetch BYTES` for what it has yet to download, and `package NEW_BYTES OLD_BYTES`.
 *     NAME_fetch WAY PIN...   Downloads what an install (WAY is `first`) or a rollback (`back`) needs, into its cache.
 *     NAME_install PIN...     Runs one transaction. Its output goes to the job's log, $dir/log.
 *     NAME_review STATUS      Reads `read_log` from its last line that starts with "--- ", and prints how it went:
 *                             `locked` or `refused` if nothing ran, `culprit PACKAGE` for each failed script,
 *                             `complaint TEXT` and `warning CODE TEXT`. STATUS is that of NAME_install.
 *     NAME_repair PIN...      Finishes a transaction that power loss cut short.
 *     NAME_simulate_downgrade PIN..., NAME_downgrade PIN..., NAME_repair_downgrade PIN...
 *                             The same for a rollback, whose pins are earlier versions. No other function may install
 *                             one. The simulation also prints `removes ID` for each package that would go.
 *
 * ../awk/records.awk describes the records of plan, offers and simulate. A function that fails prints the manager's
 * own words instead. Only installs and repairs may change a package, and only they and review run under the host's
 * lock every time. A pin is ID=version, +ID=version for a new dependency, or !ID=version to keep that out.
 *
 * A manager of deb packages also plans CVEs and names its offers' sources, as apt/fixes.sh does.
 */
export interface PackageManager {
  /** `driver` in a host's facts, and the prefix of its shell functions. */
  readonly name: string;
  /** Paths below this folder: its own script, and any in shared/ that it calls. */
  readonly scripts: readonly string[];
  /** IDs of advisories that only this manager's systems have. They do not apply to other hosts. */
  readonly advisories: RegExp;
  /** Its kind of package. A new kind needs its order in version.awk and its rows in database.awk. */
  readonly family: 'deb' | 'rpm';
  /** Its programs as /proc/PID/comm names them. A reboot waits for these, whichever manager the host uses. */
  readonly processes: readonly string[];
  /** Where it keeps its database, index and downloads. A host warns if one of these is full or read-only. */
  readonly folders: readonly string[];
  /** Extended regular expressions for all lines that NAME_review needs. They are saved when a long log is cut. */
  readonly reviewedLines: readonly string[];
  /** NAME_database or NAME_causes starts one of those programs, which must not happen while the host goes down. */
  readonly readingRunsManager: boolean;
  /** Any install runs earlier failed scripts again, so nothing is installed while a package is half-installed. */
  readonly rerunsFailedScripts: boolean;
  /** Packages other than kernels leave a flag if they need a reboot, so no flag means no need, not `unknown`. */
  readonly flagsReboots: boolean;
  readonly remedies: Remedies;
}
