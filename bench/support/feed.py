"""feed.py ZIP MEGABYTES: writes a made-up feed, shaped like Ubuntu's, whose zip has at least that size."""
import json
import random
import sys
import zipfile

RELEASES = [f"Ubuntu:{name}:LTS" for name in ("Pro:18.04", "Pro:20.04", "22.04", "24.04")]
KERNELS = ["linux"] + [f"linux-flavour{number}" for number in range(39)]
VECTOR = "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H"
dice = random.Random(1)


def affected(ecosystem, source, fixed):
    return {
        "package": {"ecosystem": ecosystem, "name": source},
        "ranges": [{"type": "ECOSYSTEM", "events": [{"introduced": "0"}, {"fixed": fixed}]}],
        "versions": [f"1.{number}-1ubuntu1" for number in range(20)],
        "ecosystem_specific": {"binaries": [{"binary_name": source, "binary_version": fixed}]},
    }


def record(number):
    """Every fifth is a kernel's, with 160 entries. Random text stands in for what makes the real zip large."""
    is_kernel = number % 5 == 0
    sources = KERNELS if is_kernel else [f"source{dice.randrange(5000)}"]
    fixed = f"5.15.0-{2 + dice.randrange(200)}.1" if is_kernel else f"1.{dice.randrange(50)}-1ubuntu0.1"
    return {
        "id": f"UBUNTU-CVE-2026-{100000 + number}",
        "modified": "2026-06-01T00:00:00Z",
        "details": dice.randbytes(9000).hex(),
        "severity": [{"type": "CVSS_V3", "score": VECTOR}, {"type": "Ubuntu", "score": "medium"}],
        "affected": [affected(release, source, fixed) for release in RELEASES for source in sources],
    }


with open(sys.argv[1], "wb") as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
    count = unpacked = entries = 0
    while file.tell() < float(sys.argv[2]) * 1e6:
        made = record(count)
        text = json.dumps(made)
        archive.writestr(f"{made['id']}.json", text)
        count, unpacked, entries = count + 1, unpacked + len(text), entries + len(made["affected"])
    print(f"Feed: a zip of {file.tell() / 1e6:.0f} MB, {unpacked / 1e6:.0f} MB unpacked, {count} records, {entries} entries")
