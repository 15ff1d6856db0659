"""`truestack annotate`, against objdump, addr2line and `perf annotate`."""

import os
import re
import shutil

import perf_builder as pb
import pytest
from harness import CHECKOUT, record, run, truestack
from listings import (CODE, annotate, assert_same_code, build, function_of, library, line_of,
                      objdump, sampled)
from screen import screen
from store import build_id, split_debug

LIBC = "/usr/lib/x86_64-linux-gnu/libc.so.6"
MIXER = CHECKOUT / "tests/fixtures/lines/mixer.c"


@pytest.fixture(scope="module")
def code(tmp_path_factory):
    return library(tmp_path_factory.mktemp("code") / "code.so")


@pytest.fixture(scope="module")
def mixer(tmp_path_factory):
    program = tmp_path_factory.mktemp("mixer") / "mixer"
    run("gcc", "-O2", "-g", "-o", program, MIXER)
    return program


def start_of(path, name):
    return [function_of(path, name)[0].address]


def callees(result):
    return [row["callee"] for row in result["instructions"] if row["callee"]]


@pytest.mark.parametrize("flags, far", [([], "elsewhere@plt"), (["-fno-plt"], "elsewhere"),
                                        (["-m32"], "elsewhere@plt")])
def test_instructions_shares_targets_and_lines(data, tmp_path, flags, far):
    path = library(tmp_path / "code.so", *flags)
    theirs = function_of(path, "looping")
    counts = [index % 3 for index in range(len(theirs))]
    ours = annotate(sampled(data, path, *([row.address] for row, count in zip(theirs, counts)
                                          for _ in range(count))), "looping")
    rows = ours["instructions"]
    assert_same_code(ours, theirs)
    assert [row["samples"] for row in rows] == counts and ours["samples"] == sum(counts)
    assert callees(ours)[-2:] == ["helper", far]

    jumps = [re.match(r"j\w+ +(\w+) <looping", row.text) for row in theirs]
    assert any(jumps)
    assert [row["target"] for row in rows] == [jump and f"0x{jump[1]}" for jump in jumps]
    assert {row["address"] for row in rows if row["is_target"]} == {
        row["target"] for row in rows} - {None}

    lines = run("addr2line", "-s", "-e", path, *(row["address"] for row in rows)).stdout
    assert [row["srcline"] for row in rows] == re.findall(r"^\S+", lines, re.M)
    inlined = next(row for row in rows if row["inlined"])
    assert inlined["source"] == "        counter += by; /* bump's sum */"
    assert inlined["inlined"] == [
        {"function": "bump", "file": str(CODE), "line": line_of("looping calls bump")}]


def test_avx512_and_what_the_disassembler_gets_wrong(data, code):
    ours = annotate(sampled(data, code, start_of(code, "wide")), "wide")
    assert_same_code(ours, function_of(code, "wide"))
    assert [row["text"] for row in ours["instructions"]] == [
        "vmovdqu8 -0x40(%rsi, %rdx), %zmm16", "vpcmpeqb 0x20(%rdi), %ymm16, %k0",
        "vpternlogd $0xfe, 0x40(%rax), %zmm2, %zmm3 {%k1} {z}", "vptestnmb %ymm17, %ymm17, %k1",
        "kmovd %k0, %eax", "movq $-2, %rax", "ud1", "(unknown)", "syscall", "nop", "retq"]
    assert "1 of the instructions" in ours["note"]
    assert annotate(data, "wide", "-M", "intel")["instructions"][4]["text"] == "kmovd eax, k0"


@pytest.mark.parametrize("name", ["__memcmp_evex_movbe", "__strlen_evex512"])
def test_glibcs_avx512_functions_by_their_debug_file(data, name):
    identity = build_id(LIBC)
    symbols = run("nm", "-S", f"/usr/lib/debug/.build-id/{identity[:2]}/{identity[2:]}.debug")
    start, size = (int(word, 16) for word
                   in re.search(rf"^(\w+) (\w+) t {name}$", symbols.stdout, re.M).groups())
    theirs = objdump(LIBC, "-d", f"--start-address={start}", f"--stop-address={start + size}")
    ours = annotate(sampled(data, LIBC, [start]), name)
    assert_same_code(ours, theirs)
    vectors = [(row["text"], other.text) for row, other in zip(ours["instructions"], theirs)
               if other.text[0] in "vk"]
    assert any("%k" in text for text, _ in vectors)
    for text, other in vectors:
        assert text.split()[0] == other.split()[0]
        assert re.findall(r"%\w+", text) == re.findall(r"%\w+", other)


def test_counts_agree_with_perf_annotate(data, mixer):
    run("perf", "record", "-N", "--no-bpf-event", "-e", "cpu-clock:u", "-F", 4000, "-o", data,
        mixer)
    text = run("perf", "annotate", "-i", data, "--stdio", "-n", "-s", "mixer_hot").stdout
    theirs = [(f"0x{address}", int(count))
              for count, address in re.findall(r"^ +(\d+) +: +([0-9a-f]+): +[a-z]", text, re.M)]
    ours = annotate(data, "mixer_hot")
    assert ours["samples"] > 100
    assert [(row["address"], row["samples"]) for row in ours["instructions"]] == theirs


def test_a_recording_agrees_with_report_and_reads_as_text(data, mixer):
    recording = record(data, "--", mixer)
    hot, = recording.rows("sym", sym="mixer_hot")
    assert sum(row["samples"] for row in annotate(data)["instructions"]) == hot["samples"]
    text = truestack("annotate", "-i", data, "stir").stdout
    assert "Function: mixer_hot" in text and "stir is inlined" in text
    assert re.search(r"mixer.c:24  mix\(state\).*\n.*mix.h:18 .*\[inlined mix\]\n"
                     r".*mix.h:12 .*\[inlined stir\]\n +[0-9a-f]+: +mov", text), text
    assert re.search(r"> ([0-9a-f]+):.*\^ j\w+ +0x\1 <\+0x", text, re.S), text
    assert "[inlined" not in truestack("annotate", "-i", data, "--no-inline").stdout
    assert "state->" not in truestack("annotate", "-i", data, "--no-source").stdout
    call = max(annotate(data, "drive")["instructions"], key=lambda row: row["call_samples"])
    assert call["callee"] == "mixer_hot" and call["call_samples"] >= hot["samples"]
    short = truestack("annotate", "-i", data, "drive", "--percent-limit", 50).stdout
    assert "<mixer_hot>" in short and "retq" not in short and " ...\n" in short


def test_a_sample_counts_once_in_recursion(data, code):
    rows = function_of(code, "looping")
    after_call = next(row.address for before, row in zip(rows, rows[1:]) if "call" in before.text)
    ours = annotate(sampled(data, code, [*start_of(code, "helper"), after_call, after_call],
                            [rows[0].address, after_call]), "looping")
    assert (ours["samples"], ours["total_samples"]) == (1, 2)
    assert [(row["callee"], row["call_percent"]) for row in ours["instructions"]
            if row["call_samples"]] == [("helper", 50)]


def test_the_vdso_and_time_in_the_kernel(data, tmp_path):
    (tmp_path / "clock.c").write_text("""#include <time.h>
        int main(void) { for (struct timespec now; clock() < CLOCKS_PER_SEC / 5;)
            for (int i = 0; i < 20; i++) clock_gettime(CLOCK_MONOTONIC, &now); }""")
    run("gcc", "-O2", "-o", tmp_path / "clock", tmp_path / "clock.c")
    recording = record(data, "--", tmp_path / "clock")
    name = recording.rows("dso,sym", dso="[vdso]")[0]["sym"]
    ours = annotate(data, name, "--dso", "[vdso]")
    with open("/proc/self/maps") as maps, open("/proc/self/mem", "rb", 0) as memory:
        start, end = (int(word, 16) for word
                      in re.search(r"^(\w+)-(\w+) .*\[vdso]", maps.read(), re.M).groups())
        (tmp_path / "vdso").write_bytes(os.pread(memory.fileno(), end - start, start))
    rows = ours["instructions"]
    stop = int(rows[-1]["address"], 16) + len(rows[-1]["bytes"]) // 2
    assert_same_code(ours, objdump(tmp_path / "vdso", "-d", f"--stop-address={stop}",
                                   f"--start-address={rows[0]['address']}"))
    assert sum(row["samples"] for row in rows) == ours["samples"] > 0
    entering = next(stack.user[-1] for stack in recording.stacks()
                    if "__x64_sys_clock_gettime_[k]" in stack.kernel)
    rows = annotate(data, entering)["instructions"]
    assert max(rows, key=lambda row: row["call_samples"])["text"] == "syscall"


def test_the_kernel(data, tmp_path):
    linked, moved = 0xffffffff81000000, 0xffffffff9a400000
    path = build(tmp_path / "image", "-static", "-fno-pie", "-mcmodel=kernel", "-e0",
                 f"-Wl,-Ttext={linked:#x},-Ttext-segment={linked - 4096:#x},-uelsewhere",
                 "-Wl,--defsym=_stext=wide,--defsym=_text=wide,--defsym=elsewhere=wide")
    theirs = function_of(path, "looping")
    file = pb.PerfFile()
    file.mmap(-1, moved, 0x100000, moved, "[kernel.kallsyms]_text", misc=pb.KERNEL)
    file.list_build_id("[kernel.kallsyms]", bytes.fromhex(build_id(path)), pb.KERNEL)
    file.sample(10, theirs[2].address - linked + moved, 1, misc=pb.KERNEL)
    data.write_bytes(file.as_file())
    ours = annotate(data, "looping", "--vmlinux", path)
    assert_same_code(ours, theirs)
    assert ours["instructions"][2]["samples"] == 1 and callees(ours)[0] == "helper"
    assert line_of("bump's sum") in {line["line"] for line in ours["lines"]}
    assert "--vmlinux" in annotate(data)["note"]


def test_a_module_names_calls_by_its_relocations(data, tmp_path):
    path = build(tmp_path / "code.ko", "-r", "-fno-pie", "-mcmodel=kernel")
    theirs, at = function_of(path, "looping"), 0xffffffffc0200000
    file = pb.PerfFile()
    file.mmap(-1, 0xffffffff81000000, 0x100000, 0, "[kernel.kallsyms]_text", misc=pb.KERNEL)
    file.mmap(-1, at, 0x5000, 0, path, misc=pb.KERNEL)
    file.list_build_id(path, bytes.fromhex(build_id(path)), pb.KERNEL)
    file.sample(10, at + theirs[2].address, 1, misc=pb.KERNEL)
    data.write_bytes(file.as_file())
    ours = annotate(data, "looping")
    assert_same_code(ours, theirs)
    assert ours["dso"] == "[code]" and ours["instructions"][2]["samples"] == 1
    assert callees(ours) == ["helper", "elsewhere"]
    assert any(row["text"].endswith("# <counter>") and row["inlined"]
               for row in ours["instructions"])


def test_a_python_function_shows_its_lines(data):
    script = CHECKOUT / "tests/fixtures/languages/split.py"
    recording = record(data, "--", "/usr/bin/python3", script, 300)
    ours = annotate(data, "slow_part")
    assert ours["instructions"] == [] and ours["dso"] == "[python]"
    assert [line["source"] for line in ours["lines"]][:3] == script.read_text().splitlines()[5:8]
    assert {line["srcline"]: line["samples"] for line in ours["lines"] if line["samples"]} == {
        row["srcline"]: row["samples"] for row in recording.rows("sym,srcline", sym="slow_part")}
    assert re.search(r"% .* split.py:8 +x = x \* 31", truestack("annotate", "-i", data).stdout)


def test_stripped_code_and_another_build(data, tmp_path):
    path = library(tmp_path / "code.so")
    theirs = function_of(path, "helper")
    split_debug(path, tmp_path / "gone")
    (tmp_path / "gone").unlink()
    ours = annotate(sampled(data, path, [theirs[1].address]))
    assert ours["function"] == f"[code.so+{theirs[0].address:#x}]" and "-g" in ours["note"]
    assert_same_code(ours, theirs)
    library(path, "-O1")
    ours = annotate(data)
    assert ours["instructions"] == [] and "no longer the build" in ours["note"]


def test_hostile_source_is_neither_waited_for_nor_obeyed(data, tmp_path):
    source = shutil.copy(CODE, tmp_path / "code.c")
    path = library(tmp_path / "code.so", source=source)
    sampled(data, path, start_of(path, "looping"))
    source.write_bytes(b"\x1b]0;title\x07 \xff\r\n" * 50)
    text = truestack("annotate", "-i", data).stdout
    assert "title" in text and "\x1b" not in text and "\r" not in text
    source.unlink()
    os.mkfifo(source)
    assert "source not found" in annotate(data)["note"]
    assert annotate(data, "--source-dir", CODE.parent)["note"] is None


@pytest.mark.parametrize("args, status, message", [
    (["nothing"], 1, "no sample is in a function named `nothing`"),
    (["--comm", "other"], 1, "no sample passes the filter"),
    (["one", "two"], 2, "second function"),
    (["--format", "xml"], 2, "text or json"),
    (["-M", "arm"], 2, "att or intel"),
])
def test_errors(data, code, args, status, message):
    sampled(data, code, start_of(code, "looping"))
    assert message in truestack("annotate", "-i", data, *args, status=status).stderr


def test_top_shows_a_recordings_code_and_follows_it(data, code):
    rows = function_of(code, "looping")
    call = next(row for row in rows if "<helper>" in row.text)
    jump = next(row for row in rows if row.text.startswith("j"))
    sampled(data, code, *[[call.address]] * 3, [jump.address], start_of(code, "helper"))
    with screen(columns=110, rows=16) as terminal:
        terminal.start_top("-i", data, until="looping")
        text = terminal.press("a", until="<helper>")
        assert re.search(rf"75.00% .* {call.address:x}: +callq", text) and "bump(helper" in text
        terminal.press("Enter", until="value * counter")
        assert terminal.press("Escape", until="<helper>") == text
        terminal.press("n", until=f"{jump.address:x}: v")
        terminal.press("Enter", until=f"> {jump.text.split()[1]}:")
        terminal.press("Escape", until="[5 Functions]")
        terminal.keys("q")
        terminal.assert_restored(0)


def test_live_top_shows_code(mixer):
    with screen(columns=110) as terminal:
        terminal.start_top("--mappings", "tracepoints", "-d", 0.1, "--", mixer, until="ENDED")
        text = terminal.press("a", until="stir's sum")
        assert re.search(r"\d% .* [0-9a-f]{4}: ", text), text
