"""A thread that was blocked before the recording began has its language's frames too."""

import time

import pytest
from harness import recording, waiting

PROGRAMS = {
    "python3": ["-uc", "import sys\ndef inner(): print('ready'); sys.stdin.read()\n"
                       "def outer(): inner()\nouter()"],
    "php": ["-r", 'function inner() { echo "ready\\n"; fgets(STDIN); } '
                  'function outer() { inner(); } outer();'],
    "ruby": ["-e", "def inner = (puts 'ready'; $stdout.flush; $stdin.read)\n"
                   "def outer = inner\nThread.new { outer }.join"],
    "node": ["-e", "function inner() { fs.writeSync(1, 'ready\\n'); fs.readFileSync(0); }"
                   "function outer() { inner(); } outer();"],
}


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_wait_that_had_begun(data, program):
    with waiting(f"/usr/bin/{program}", *PROGRAMS[program]) as process, \
            recording(data, "--off-cpu", "-p", process.pid) as result:
        time.sleep(0.5)
    assert [stack for stack in result.stacks(None, "--event", "off-cpu")
            if ";outer;inner;" in ";".join(stack.user) and stack.user[0] != "[truncated]"]
