"""A thread that waits has its language's frames, even if it did so before the recording began."""

import time

import pytest
from harness import finish, recording, run, waiting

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


def test_a_wait_in_a_jvm_that_has_freed_code(data, tmp_path):
    (tmp_path / "Waits.java").write_text("""public class Waits {
        static void inner() throws Exception { System.out.println("ready"); System.in.read(); }
        public static void main(String[] args) throws Exception { System.gc(); inner(); } }""")
    run("/usr/bin/javac", tmp_path / "Waits.java")
    with waiting("/usr/bin/java", "-cp", tmp_path, "-Xcomp", "-XX:TieredStopAtLevel=1",
                 "-XX:SweeperThreshold=0.0001", "Waits") as process, \
            recording(data, "--off-cpu", "-p", process.pid) as result:
        time.sleep(0.5)
    assert [stack for stack in result.stacks(None, "--event", "off-cpu")
            if "void Waits.inner()" in stack.user and stack.user[0] != "[truncated]"]


def test_a_function_that_is_first_met_in_a_wait_has_its_name_in_other_threads(data):
    script = """if True:
        import os, sys, threading, time
        def serve(wait):
            wait()
            os.getppid()
        def two_threads():
            threading.Thread(target=serve, args=[lambda: time.sleep(0.2)]).start()
            time.sleep(0.01)
            serve(lambda: None)
        print("ready", flush=True)
        sys.stdin.readline()
        two_threads()"""
    event = "syscalls:sys_enter_getppid"
    with waiting("/usr/bin/python3", "-c", script) as process, \
            recording(data, "--off-cpu", "-e", event, "-p", process.pid) as result:
        finish(process)
    frames = {";".join(stack.user[-4:-1]) for stack in result.stacks(None, "--event", event)}
    assert frames == {"<module>;two_threads;serve", "Thread._bootstrap_inner;Thread.run;serve"}
