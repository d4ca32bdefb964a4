"""A long-running program on the mock GPU, and `rafter attach` on it. Tests wait for states, never for a time."""
import fcntl
import signal
import subprocess
import sys
import time

from harness import RAFTER
from test_profile import StandInTest

# It runs each line of its input as Python, and prints the result.
SERVER = """import os, resource, signal, sys, threading, time, gpu
from gpu import call, capture, launch, queue, run, sync, wait, work
def start(*gpus):
    global driver
    gpu.start(*gpus)
    driver = gpu.driver
def step():
    run("gemm", 4000, 500)  # gemm
    run("add", 2000, 3000)  # add
    wait(left_ms=4)
    sync()
def serve(step=step):
    def loop():
        while True:
            step()
    threading.Thread(target=loop, daemon=True).start()
def fork(then):
    child = os.fork()
    if not child:
        then()
        time.sleep(300)
        os._exit(0)
    return child
def layers():
    queue("node", 10)  # node
for line in sys.stdin:
    print(repr(eval(line)), flush=True)
"""


class ServedTest(StandInTest):
    def spawn(self, command, env=None, **options):
        options = {"stderr": subprocess.PIPE, **options}
        process = subprocess.Popen(list(map(str, command)), text=True, cwd=self.scratch, env=self.environment(env),
                                   stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def serve(self, *options, wrapper=(RAFTER, "profile"), env=None, python=sys.executable, **settings):
        self.server = self.spawn([*wrapper, *options, python, "-S", "train.py"],
                                 {**self.write_script(SERVER), **(env or {})}, **settings)
        return self.server

    def serve_asleep(self, *options, first="start(0)", **settings):
        self.serve("--wait", *options, "--", **settings)
        self.ask(first)

    def ask(self, expression):
        print(expression, file=self.server.stdin, flush=True)
        return eval(self.server.stdout.readline() or self.fail(self.server.stderr.read()))

    def until(self, condition):
        deadline = time.monotonic() + 60
        while not (self.ask(condition) if isinstance(condition, str) else condition()):
            self.assertLess(time.monotonic(), deadline, condition)
            time.sleep(0.01)

    def until_detached(self):
        self.until("sync() or not driver.standin_is_attached()")

    def attach(self, *options, pid=None, **settings):
        return self.rafter("attach", pid or self.server.pid, "--force", "--no-roof", *options, **settings)

    def open_window(self, *options, awaited="driver.standin_is_tracing()", **settings):
        window = self.spawn([RAFTER, "attach", self.server.pid, "--force", "--no-roof", *options], **settings)
        self.until(lambda: self.ask(awaited) or (window.poll() is not None and self.fail(window.stderr.read())))
        return window

    def finish(self, process, status=0):
        """Gives what it wrote to standard error."""
        errors = process.communicate(timeout=120)[1]
        self.assertEqual(process.returncode, status, errors)
        return errors

    def close_window(self, window, status=0):
        window.send_signal(signal.SIGINT)
        return self.finish(window, status)

    def record(self, expression, *options):
        """A window around just that."""
        window = self.open_window(*options)
        self.ask(expression)
        return self.close_window(window)

    def launches(self, path="profile.rafter"):
        return dict(self.query("SELECT kernels.name, count(*) FROM dispatches JOIN shapes ON shapes.id = shape "
                               "JOIN kernels ON kernels.id = kernel GROUP BY 1", path))

    def counters_are_free(self):
        with open(self.scratch / "counters-0", "a") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return False
        return True
