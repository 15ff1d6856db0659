"""PHP's own functions and lines. `scripts/test runtimes` runs these on every version."""

import pytest
from harness import MIN_SAMPLES, record, run, total
from runtimes import (LANGUAGES, assert_each_ran_under_its_own_name, from_conda, from_debian_13,
                      lines_of, record_split, versions, whole)

JIT = ["-dopcache.enable_cli=1", "-dopcache.jit_buffer_size=32M",
       "-dopcache.file_update_protection=0"]


@pytest.fixture(scope="module", params=versions("8.0", "8.1", "8.4", "8.5"))
def php(request):
    if request.param == "debian":
        return "/usr/bin/php"
    if request.param == "8.4":
        return from_debian_13("php", "/usr/bin/php8.4", "php8.4-cli")
    return from_conda("php", request.param) / "bin/php"


@pytest.mark.parametrize("jit", ["off", "function", "tracing"])
def test_each_function_has_its_share_and_line(php, data, jit):
    if jit != "off" and "OPcache" not in run(php, "-m").stdout:
        pytest.skip("this build has no opcache")
    argv = [php, *JIT, f"-dopcache.jit={jit}", LANGUAGES / "split.php", 1200]
    names = ["slow_part", "middle_part", "Cart::fast_part"]
    result = record_split(lambda: record(data, "--", *argv), "[php]", names)
    assert [lines_of(result, name) - {"split.php:0"} for name in names] == \
        [{f"split.php:{line}"} for line in (3, 4, 7)]


@pytest.mark.parametrize("shape, frames", [
    ("generator", "{main};generator;numbers;spin"),
    ("callback", "{main};callback;array_map;{closure"),
])
def test_the_frames_of(php, data, shape, frames):
    stacks = record(data, "--", php, LANGUAGES / "shapes.php", *[shape] * 8).stacks(shape)
    hot = [stack for stack in whole(stacks) if stack.user[-1] == "spin"]
    assert total(hot) >= MIN_SAMPLES
    assert all(frames in ";".join(stack.user) for stack in hot), hot


def test_functions_that_come_and_go(php, data):
    result = record(data, "--", php, LANGUAGES / "shapes.php", "churn")
    assert_each_ran_under_its_own_name(result, r"made_\d+", "[php]", 0.95)


def test_each_request_of_fpm_has_its_own_functions(tmp_path, data):
    """Two scripts take turns in one worker, so their functions get the same addresses."""
    (tmp_path / "fpm.conf").write_text(
        f"[global]\nerror_log={tmp_path}/log\n[pool]\nlisten={tmp_path}/socket\n"
        "pm=static\npm.max_children=1\n")
    for name in "one", "two":
        (tmp_path / f"{name}.php").write_text(
            f"<?php function in_{name}() {{ for ($i = 0; $i < 2000000; $i++); }}\n"
            f"function {name}() {{ in_{name}(); }} {name}();")
    script = ('/usr/sbin/php-fpm8.2 -n -F -R -y fpm.conf & sleep 1; for i in $(seq 40); do '
              'for name in one two; do SCRIPT_FILENAME=$PWD/$name.php REQUEST_METHOD=GET '
              'cgi-fcgi -bind -connect socket; done; done; kill $!; wait')
    stacks = record(data, "--", "sh", "-c", script, cwd=tmp_path).stacks()
    for name in "one", "two":
        hot = [stack for stack in whole(stacks) if stack.user[-1] == f"in_{name}"]
        assert total(hot) >= MIN_SAMPLES
        assert all(stack.user[-3:-1] == [f"{{main}} [{name}.php:1]", name] for stack in hot), hot
