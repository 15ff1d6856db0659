"""Writes perf.data files field by field, for the cases that the installed perf cannot produce."""

import struct

(IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD, STREAM_ID, RAW, BRANCH_STACK, REGS_USER,
 STACK_USER, WEIGHT, DATA_SRC, IDENTIFIER, TRANSACTION, REGS_INTR, PHYS_ADDR, AUX, CGROUP,
 DATA_PAGE_SIZE, CODE_PAGE_SIZE, WEIGHT_STRUCT) = (1 << bit for bit in range(25))
READ_ENABLED, READ_RUNNING, READ_ID, READ_GROUP, READ_LOST = (1 << bit for bit in range(5))
BRANCH_CALL_STACK, BRANCH_HW_INDEX, BRANCH_COUNTERS = 1 << 11, 1 << 17, 1 << 19
KERNEL, USER, GUEST_KERNEL, GUEST_USER = 1, 2, 4, 5
IN_KERNEL, IN_USER, DEFERRED, IN_GUEST_KERNEL = (2**64 - n for n in (128, 512, 640, 2176))
HOSTNAME, RELEASE, ARCH = 3, 4, 6
USUAL = IP | TID | TIME | CALLCHAIN | PERIOD


def words(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def padded(text):
    return text.encode() + bytes(8 - len(text.encode()) % 8)


def record(kind, body=b"", misc=0):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


class PerfFile:
    """Its events all have one layout. Event n has the id 100 + n."""

    def __init__(self, fields=USUAL, configs=(0,), read_format=0, branch_type=0, attr_size=128,
                 sample_id_all=True):
        self.fields, self.configs, self.read_format = fields, configs, read_format
        self.branch_type, self.attr_size, self.sample_id_all = branch_type, attr_size, sample_id_all
        self.records, self.build_ids, self.texts = [], [], {}

    def attr(self, config):
        known = struct.pack("<IIQQQQQ24xQQ8xQ", 1, self.attr_size, config, 1000, self.fields,
                            self.read_format, self.sample_id_all << 18, self.branch_type, 0b1011,
                            0b11)
        return known.ljust(128, b"\0").ljust(self.attr_size, b"\xee")[:self.attr_size]

    def pick(self, *pairs):
        return b"".join(value for field, value in pairs if self.fields & field)

    def add(self, kind, body, misc=0, pid=0, tid=0, time=0):
        if self.sample_id_all:
            body += self.pick((TID, struct.pack("<ii", pid, tid)), (TIME, words(time)),
                              (ID, words(100)), (STREAM_ID, words(7)), (CPU, words(0)),
                              (IDENTIFIER, words(100)))
        self.records.append(record(kind, body, misc))

    def comm(self, pid, name, tid=None, time=0, is_exec=False):
        tid = tid or pid
        self.add(3, struct.pack("<ii", pid, tid) + padded(name), is_exec << 13, pid, tid, time)

    def fork(self, pid, tid, parent, time=0, kind=7):
        self.add(kind, struct.pack("<4iQ", pid, parent, tid, parent, time), 0, pid, tid, time)

    def exit(self, pid, tid, time):
        self.fork(pid, tid, 1, time, kind=4)

    def mmap(self, pid, start, size, offset, path, time=0, misc=USER, build_id=None, inode=None):
        body = struct.pack("<iiQQQ", pid, max(pid, 0), start, size, offset)
        if build_id:
            body += struct.pack("<I20sII", len(build_id), build_id, 5, 2)
            misc |= 1 << 14
        elif inode:
            body += words(0, inode, 0, 5)
        self.add(10 if build_id or inode else 1, body + padded(str(path)), misc, pid, pid, time)

    def list_build_id(self, path, build_id, misc=USER, layout="sized", pid=-1):
        """The layouts, newest first: sized, padded, no-pid."""
        field = build_id[:20].ljust(20, b"\0") + struct.pack(
            "<I", min(len(build_id), 20) if layout == "sized" else 0)
        owner = b"" if layout == "no-pid" else struct.pack("<i", pid)
        self.build_ids.append(record(67, owner + field + padded(str(path)) + bytes(len(owner)),
                                     misc | (layout == "sized") << 15))

    def read_values(self, counts):
        def some(*pairs):
            return words(*(value for bit, value in pairs if self.read_format & bit))

        times = some((READ_ENABLED, 5), (READ_RUNNING, 6))
        tails = [some((READ_ID, 100 + n), (READ_LOST, 0)) for n in range(len(counts))]
        if not self.read_format & READ_GROUP:
            return words(counts[0]) + times + tails[0]
        return words(len(counts)) + times + b"".join(
            words(count) + tail for count, tail in zip(counts, tails))

    def branches(self, calls):
        return (words(len(calls)) + words(9) * bool(self.branch_type & BRANCH_HW_INDEX)
                + b"".join(words(source, target, 0) for source, target in calls)
                + words(3) * len(calls) * bool(self.branch_type & BRANCH_COUNTERS))

    def sample(self, pid, ip, time, tid=None, chain=(), misc=USER, event=0, counts=(1,), cpu=0,
               cgroup=0, calls=()):
        junk = words(0xdead)
        self.records.append(record(9, self.pick(
            (IDENTIFIER, words(100 + event)), (IP, words(ip)),
            (TID, struct.pack("<ii", pid, tid or pid)), (TIME, words(time)), (ADDR, junk),
            (ID, words(100 + event)), (STREAM_ID, junk), (CPU, words(cpu)), (PERIOD, words(1000)),
            (READ, self.read_values(counts)), (CALLCHAIN, words(len(chain), *chain)),
            (RAW, struct.pack("<I12x", 12)), (BRANCH_STACK, self.branches(calls)),
            (REGS_USER, words(2, 1, 2, 3)), (STACK_USER, words(16, 1, 2, 8)),
            (WEIGHT | WEIGHT_STRUCT, junk), (DATA_SRC, junk), (TRANSACTION, junk),
            (REGS_INTR, words(2, 1, 2)), (PHYS_ADDR, junk), (CGROUP, words(cgroup)),
            (DATA_PAGE_SIZE, junk), (CODE_PAGE_SIZE, junk), (AUX, words(8, 1))), misc))

    def end_round(self):
        self.records.append(record(68))

    def sections(self):
        return {bit: struct.pack("<I", len(padded(text))) + padded(text)
                for bit, text in self.texts.items()}

    def data_offset(self):
        return 104 + len(self.configs) * (8 + self.attr_size + 16)

    def as_file(self, magic=b"PERFILE2"):
        count, data = len(self.configs), b"".join(self.records)
        sections = dict(sorted({2: b"".join(self.build_ids), **self.sections()}.items()))
        at, table = self.data_offset() + len(data) + 16 * len(sections), b""
        for section in sections.values():
            table += words(at, len(section))
            at += len(section)
        return (magic + words(104, self.attr_size + 16, 104 + 8 * count,
                              count * (self.attr_size + 16), self.data_offset(), len(data), 0, 0,
                              sum(1 << bit for bit in sections), 0, 0, 0)
                + words(*range(100, 100 + count))
                + b"".join(self.attr(config) + words(104 + 8 * n, 8)
                           for n, config in enumerate(self.configs))
                + data + table + b"".join(sections.values()))

    def as_pipe(self):
        return (b"PERFILE2" + words(16)
                + b"".join(record(64, self.attr(config) + words(100 + n))
                           for n, config in enumerate(self.configs))
                + b"".join(record(80, words(bit) + section + bytes(4))
                           for bit, section in self.sections().items())
                + b"".join(self.build_ids + self.records))
