"""A hospital's workstation in miniature: an empty home, a clean environment, and on Linux no network and no rights."""

import codecs
import os
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

NOBODY = 65534
_WINDOWS_NEEDS = ("SYSTEMROOT", "USERNAME")

# Name look-ups and D-Bus would leave the namespace through these sockets. An empty resolv.conf means its own loopback.
_MOUNTS = """
PATH=/usr/sbin:/usr/bin:/sbin:/bin
mount --bind -o ro "$1" "$2"
for door in /run/nscd /run/dbus /run/systemd/resolve; do [ ! -d $door ] || mount -t tmpfs none $door; done
[ ! -e /etc/resolv.conf ] || mount --bind /dev/null /etc/resolv.conf
shift 2
exec "$@"
"""
_STRACE = ("strace", "--follow-forks", "--seccomp-bpf", "--trace=%network,openat,execve", "--output-append-mode")


@dataclass(frozen=True)
class Workstation:
    root: Path
    programs: Path
    is_isolated: bool
    is_ordinary_user: bool = False
    display: dict[str, str] = field(default_factory=dict)

    def __post_init__(self):
        for folder in (self.root, self.home, self.temporary, self.documents, self.read_only):
            folder.mkdir(exist_ok=True)
            folder.chmod(0o777)

    home = property(lambda self: self.root / "Zoë's home")
    temporary = property(lambda self: self.root / "temporary")
    documents = property(lambda self: self.root / "Dossiers médicaux")
    read_only = property(lambda self: self.root / "Programmes de l'hôpital")
    trace = property(lambda self: (self.root / "trace").read_text(encoding="ascii").splitlines())

    def run(self, name, *arguments, check=True):
        """One of the product's programs. The PATH is an empty folder's, so there is no Python on it."""
        folder = self.read_only if self.is_isolated and self.is_ordinary_user else self.programs
        environment = {
            **{name: os.environ[name] for name in _WINDOWS_NEEDS if name in os.environ},
            **dict.fromkeys(("HOME", "USERPROFILE"), str(self.home)),
            **dict.fromkeys(("TMPDIR", "TEMP", "PATH"), str(self.temporary)),
            **self.display,
            "HOPI_PASSPHRASE": "a passphrase for the proofs",
        }
        command = [folder / name, *arguments]
        if self.is_isolated:
            command = [*self._confinement(), "env", "-i", *map("=".join, environment.items()), *command]
        done = subprocess.run(
            command, cwd=self.documents, env=environment, capture_output=True, encoding="utf-8", timeout=600
        )
        assert not (check and done.returncode), f"{name} {arguments} gave {done.returncode}: {done.stderr}"
        return done

    def network_calls(self):
        """Every traced call on an internet socket. The display is reached through a local one."""
        return [line for line in self.trace if "AF_INET" in line]

    def files_written(self):
        """Also those that were deleted again."""
        names = re.findall(r'openat\(\w+, "(.*)", O_(?:WRONLY|RDWR)', "\n".join(self.trace))
        return {self.documents / codecs.escape_decode(name)[0].decode() for name in names}

    def files_left(self):
        return [path for folder in (self.home, self.temporary) for path in folder.rglob("*") if path.is_file()]

    def _confinement(self):
        is_root = os.geteuid() == 0
        if not is_root:
            user = ["unshare", f"--map-user={os.geteuid()}", f"--map-group={os.getegid()}"]
        elif self.is_ordinary_user:
            user = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
        else:
            user = []
        return [
            *("/usr/bin/unshare", "--net", "--mount", *([] if is_root else ["--map-root-user"])),
            *("/bin/sh", "-ec", _MOUNTS, "sh", self.programs, self.read_only),
            *(*_STRACE, f"--output={self.root / 'trace'}", *user),
        ]
