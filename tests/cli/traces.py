"""Writes traces as PyTorch's profiler does, of a small model of a host thread that feeds one GPU. Times are in us."""
import contextlib
import json

H100 = {"id": 0, "name": "NVIDIA H100 80GB HBM3", "computeMajor": 9, "computeMinor": 0, "numSms": 132, "warpSize": 32}
LAUNCH = 5  # how long a launch call takes


class Program:
    def __init__(self, start=1000, profiler=0):
        self.profiler = profiler  # the time that a profiler takes before each call; it also doubles a launch call
        self.events = []
        self.now = self.gpu_free = start
        self.tid = 1
        self.correlation = 0

    def event(self, category, name, start, duration, **args):
        self.events.append({"ph": "X", "cat": category, "name": name, "pid": 77, "tid": self.tid, "ts": start,
                            "dur": duration, "args": args})

    @contextlib.contextmanager
    def scope(self, category, name, **args):
        start = self.now
        self.now += 0.25
        yield
        self.now += 0.25
        self.event(category, name, start, self.now - start, **args)

    def operator(self, name, sizes=(), values=(), dtype="c10::BFloat16", **args):
        if sizes:
            args |= {"Input Dims": sizes, "Input type": [dtype if size else "" for size in sizes],
                     "Concrete Inputs": list(values)}
        return self.scope("cpu_op", name, **args)

    def frame(self, file, line, function):
        return self.scope("python_function", f"{file}({line}): {function}")

    def module(self, name):
        return self.scope("python_function", f"nn.Module: {name}")

    def range(self, name):
        return self.scope("user_annotation", name)

    def work(self, duration):
        self.now += duration

    def call(self, name, duration):
        self.correlation += 1
        self.now += self.profiler
        self.event("cuda_runtime", name, self.now, duration, correlation=self.correlation)
        self.now += duration

    def enqueue(self, category, name, duration, **args):
        start = max(self.now, self.gpu_free)
        self.gpu_free = start + duration
        self.event(category, name, start, duration, device=0, stream=7, correlation=self.correlation, **args)

    def launch(self, name, duration):
        self.call("cudaLaunchKernel", 2 * LAUNCH if self.profiler else LAUNCH)
        self.enqueue("kernel", name, duration, grid=[132, 1, 1], block=[128, 1, 1])

    def copy(self, duration, direction="HtoD"):
        self.call("cudaMemcpyAsync", LAUNCH)
        self.enqueue("gpu_memcpy", f"Memcpy {direction} (Pinned -> Device)", duration, bytes=1000)

    def sync(self):
        self.call("cudaStreamSynchronize", max(self.gpu_free - self.now - self.profiler, 0) + 2)

    def load(self, duration):
        with self.range("enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__"):
            self.work(duration)

    def text(self, **more):
        return json.dumps({"schemaVersion": 1, "deviceProperties": [H100], **more, "traceEvents": self.events})

    def save(self, path, **more):
        path.write_text(self.text(**more))
        return path
