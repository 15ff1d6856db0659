"""Checks a recording of the oracle workload against the kernel's own account of its mappings."""

import json

from harness import WORKLOADS, record

PAGE = 4096


def pages(start, end, offset, path):
    """What is at each page of a mapping."""
    path = path.removesuffix(" (deleted)")
    # The kernel emulates calls to it and never runs code there; only a snapshot lists it.
    if path == "[vsyscall]":
        return {}
    if path in ("[heap]", "/anon_hugepage"):
        path = ""
    if path in ("", "//anon") or path.startswith("["):
        return dict.fromkeys(range(start, end, PAGE), (path or "//anon", 0))
    return {page: (path, offset + page - start) for page in range(start, end, PAGE)}


def pages_of_json(mapping):
    return pages(*(int(mapping[key], 16) for key in ("start", "end", "offset")), mapping["path"])


def kernel_account(path):
    found = {}
    for line in path.read_text().splitlines():
        span, permissions, offset, _, _, *name = line.split(maxsplit=5)
        if "x" in permissions:
            start, end = (int(address, 16) for address in span.split("-"))
            found.update(pages(start, end, int(offset, 16), "".join(name)))
    return found


class Space(dict):
    """What is at each page. Stale from a loss that the stream declared until it is whole again."""

    stale = False

    def copy(self):
        space = Space(self)
        space.stale = self.stale
        return space

    def check(self, saved):
        """A stale space may lack pages, but no space may have a wrong one."""
        truth = kernel_account(saved)
        self.stale = self.stale and self != truth
        differences = self.items() - truth.items() if self.stale else self.items() ^ truth.items()
        wrong = {hex(at): (self.get(at), truth.get(at)) for at, _ in sorted(differences)[:8]}
        assert not wrong, f"{saved.name}: (model, kernel) at {wrong}"
        return not self.stale


def fold(events, mark="check-"):
    """Folds the printed events as a script would, and yields the space at each quiet point."""
    spaces, parents = {}, {}
    for event in events:
        kind, pid = event["type"], event["pid"]
        if kind == "FORK" and pid == event["tid"]:
            parents[pid] = event["ppid"]
            spaces[pid] = spaces.get(event["ppid"], Space()).copy()
        elif kind == "EXEC":
            spaces[pid] = Space()
        elif kind == "LOST" and event["reason"] == "stale":
            spaces[pid].clear()
            spaces[pid].stale = True
        elif kind == "MMAP":
            spaces[pid].update(pages_of_json(event))
        elif kind == "MUNMAP":
            for page in range(int(event["start"], 16), int(event["end"], 16), PAGE):
                del spaces[pid][page]
        elif kind == "COMM" and event["comm"] == "sharer":
            spaces[pid] = spaces[parents[pid]]
        elif kind == "COMM" and event["comm"].startswith(mark) and not event["synthesized"]:
            yield pid, event["comm"].removeprefix(mark), spaces[pid]


def check_oracle(folder, program, seed, rounds, mappings="tracepoints"):
    result = record(folder / "data", "-F", 99, "--", WORKLOADS / program, folder, seed, rounds,
                    mappings=mappings)
    last, exact = {}, []
    for pid, number, space in fold(result.events()):
        last[pid] = folder / f"{pid}-{number}"
        exact.append(space.check(last[pid]))
    assert len(exact) == len(list(folder.glob("*-*"))) > 3 * rounds
    figures = f"{sum(exact)} of {len(exact)} quiet points exact; losses: {result.stats()['losses']}"
    # A thread that loses its CPU halfway through a change can make another's unreadable.
    assert sum(exact) >= len(exact) * (0.75 if result.stats()["lost_events"] else 1), figures

    # truestack's own fold, which it prints for the end of each process.
    for task in json.loads(result.read("report", "--mmaps", "--format", "json"))["tasks"]:
        if task["pid"] in last:
            space = Space(item for it in task["mmaps"] for item in pages_of_json(it).items())
            space.stale = not task["mmaps_complete"]
            space.check(last.pop(task["pid"]))
    assert not last
    print(figures)
