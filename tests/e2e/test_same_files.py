"""Source files of one name are told apart by as many folders as it takes."""

import random

from harness import record, run
from runtimes import tool

SPIN = "for (clock_t end = clock() + CLOCKS_PER_SEC / 100; clock() < end;) " \
    "for (volatile int i = 0; i < 50000; i++) {}"


def srclines(recording, dso):
    return {row["srcline"] for row in recording.rows("dso,srcline", dso=dso)}


def test_rusts_modules(data, tmp_path):
    for module, constant in (("net", 3), ("disk", 5), ("single", 7)):
        path = tmp_path / (f"{module}.rs" if module == "single" else f"{module}/mod.rs")
        path.parent.mkdir(exist_ok=True)
        path.write_text("#[inline(never)] pub fn spin(mut x: u64) -> u64 { let mut i = 0u32; "
                        f"while i < 30_000_000 {{ x ^= x >> 7; x *= {constant}; i += 1; }} x }}\n")
    (tmp_path / "main.rs").write_text(
        "mod net; mod disk; mod single; fn main() { let x = std::env::args().count() as u64; "
        'println!("{}", net::spin(x) ^ disk::spin(x) ^ single::spin(x)); }\n')
    run(tool("rustc"), "-g", "-O", "main.rs", cwd=tmp_path)
    recorded = record(data, "--", tmp_path / "main")
    assert {"net/mod.rs:1", "disk/mod.rs:1", "single.rs:1"} <= srclines(recorded, "main")
    assert "net/mod.rs:1" in recorded.read("report", "--sort", "srcline")
    assert "net/mod.rs:1" in recorded.read("report", "--function", "main::net::spin")


def test_each_gets_its_shortest_distinct_ending(data, tmp_path):
    rng = random.Random(3)
    paths = sorted({"/" + "/".join([*rng.choices(["a", "aa", "b"], k=rng.randrange(4)),
                                    rng.choice(["x.c", "ax.c", "y.c"])]) for _ in range(25)}
                   | {"/a/alone.c"})
    (tmp_path / "many.c").write_text("#include <time.h>\nint main(void) {\n" + "".join(
        f'#line 7 "{path}"\n{SPIN}\n' for path in paths) + "}\n")
    run("gcc", "-g", "many.c", "-o", "many", cwd=tmp_path)

    def shortest(path):
        parts = path.split("/")
        endings = ("/".join(parts[-count:]) for count in range(1, len(parts)))
        return next((ending for ending in endings
                     if sum(other.endswith("/" + ending) for other in paths) == 1), path)

    shown = srclines(record(data, "-F", 4000, "--", tmp_path / "many"), "many")
    assert {line for line in shown if line.endswith(":7")} == \
        {f"{shortest(path)}:7" for path in paths}
