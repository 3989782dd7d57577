"""What a wave's patches mean to zypper."""

from pathlib import Path
from xml.etree import ElementTree

from shell import installed_rpms, run

CONFLICT, REBOOT, RUN_AGAIN, NOT_FOUND = 4, 102, 103, 104
DONE = (0, REBOOT, RUN_AGAIN)
LOCKS = Path("/etc/zypp/locks")


def change(command, *arguments, allow=(*DONE, CONFLICT)):
    options = ("--no-recommends", "--auto-agree-with-licenses")
    zypper = ("zypper", "--non-interactive", "--non-interactive-include-reboot-patches")
    return run(*zypper, command, *options, *arguments, allow=allow).returncode


def listed(*arguments):
    xml = run("zypper", "--non-interactive", "--xmlout", *arguments).stdout
    return list(ElementTree.fromstring(xml).iter("update"))


class Manager:
    def __init__(self, request):
        self.has_repository = request["hasRepository"]
        self.patches_by_cve = request["patchesByCve"]
        self.preferred = request["preferred"]

    def installed(self):
        return installed_rpms()

    def open_patches(self, ask):
        """A locked patch that the host needs has the status `unwanted`."""
        patches = [it for it in listed("list-patches", "--all") if it.get("status") in ("needed", "unwanted")]
        if ask == "security":
            return [it for it in patches if it.get("category") == "security"]
        return [it for it in patches if it.get("name") == self.patches_by_cve.get(ask, ask)]

    def no_patch_applies(self):
        return self.has_repository and all(it.get("status") == "not-needed" for it in listed("list-patches", "--all"))

    def patch(self, ask):
        before = None
        while before != (before := sorted(self.installed())):
            if ask != "security" or change("patch", "--category", "security") == CONFLICT:
                # zypper gives up on all patches if one cannot be had, so an administrator takes them one by one.
                for it in self.open_patches(ask):
                    if it.get("status") == "needed":
                        change("install", "--type", "patch", it.get("name"))

    def upgrade(self, ask):
        if not self.has_repository:
            return
        if ask == "all":
            change("update", allow=DONE)
        elif not ask.startswith("t-"):
            self.patch(ask)
        elif any(it.startswith(ask.partition("=")[0] + " ") for it in self.installed()):
            targets = [ask] if "=" in ask else self.as_in_update(ask)
            if targets:
                change("install", *targets, allow=(*DONE, CONFLICT, NOT_FOUND))

    def as_in_update(self, name):
        """docs/hosts.md: a name means what a whole update does to it. `update NAME` tries only its latest version."""
        xml = run("zypper", "--non-interactive", "--xmlout", "update", "--dry-run", "--no-recommends").stdout
        summary = ElementTree.fromstring(xml).find(".//install-summary")
        brought = [it for part in summary if part.tag.startswith(("to-upgrade", "to-install")) for it in part]
        names = (name, f"{name}-ng", f"{name}-tools")  # as the rule `obsoletes` calls its successors
        return [f"{it.get('name')}={it.get('edition')}" for it in brought if it.get("name") in names]

    def kept_back(self, ask):
        if not self.has_repository or "=" in ask:
            return []
        if ask != "all" and not ask.startswith("t-"):
            return [it.get("name") for it in self.open_patches(ask)]
        locks = LOCKS.read_text() if LOCKS.exists() else ""
        LOCKS.write_text("")
        # --all adds what cannot be installed, but also what the host merely likes less.
        unmet = [it for it in listed("list-updates", "--all") if f"{it.get('name')} {it.get('edition')}" in self.preferred]
        updates = listed("list-updates") + unmet
        LOCKS.write_text(locks)
        return [it.get("name") for it in updates if ask in ("all", it.get("name"))]
