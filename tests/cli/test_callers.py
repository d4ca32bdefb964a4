"""--by operator, module and line, their filters, and the work that shapes imply."""
import collections
import csv
import json
import unittest

from harness import SHARED, RafterTest, needs_shared
from traces import Program

KINETO = SHARED / "traces/kineto"


def training():
    """Two blocks, each a product of 100 us and an addition of 10. The products' backward passes take 200 and 300."""
    program = Program()
    with program.frame("train.py", 2, "step"):
        with program.module("Net_0"):
            for block in range(2):
                with (program.module(f"Block_{block}"), program.frame("model.py", 22 + block, "forward"),
                      program.frame("torch/nn/functional.py", 9, "linear"), program.operator("aten::linear")):
                    with program.operator("aten::addmm", [[4], [8, 16], [16, 4]], **{"Sequence number": block}):
                        program.launch("clear", 1)
                        program.launch("gemm", 99)
                    with program.operator("aten::add"):
                        program.launch("add", 10)
        with program.operator("aten::copy_"):
            program.copy(7)
    program.tid = 2
    for block in 1, 0:
        node = {"Sequence number": block, "Fwd thread id": 1}
        with (program.operator("autograd::engine::evaluate_function: AddmmBackward0", **node),
              program.operator("AddmmBackward0", **node), program.operator("aten::mm", [[8, 4], [4, 16]])):
            program.launch("gemm", 200 + 100 * block)
    program.correlation += 1
    program.enqueue("kernel", "orphan", 3)
    return program


class Callers(RafterTest):
    def groups(self, path, by, *options, member="total_ns"):
        return {group["name"]: group.get(member)
                for group in self.json("analyze", path, "--by", by, "-b", "time", *options)["groups"]}

    def times(self, by, *options):
        trace = training().save(self.scratch / "trace.json")
        self.rafter("analyze", trace, "-o", "saved.rafter", "--force")
        groups = self.groups(trace, by, *options)
        self.assertEqual(self.groups("saved.rafter", by, *options), groups)
        return {name: ns / 1000 for name, ns in groups.items()}

    def test_by_operator(self):
        self.assertEqual(self.times("operator"),
                         {"aten::mm": 500, "aten::addmm": 200, "aten::add": 20, "aten::copy_": 7, "(no operator)": 3})

    def test_backward_work_belongs_to_its_forward_line_and_module(self):
        self.assertEqual(self.times("line"),
                         {"model.py:23": 410, "model.py:22": 310, "train.py:2": 7, "(no line of your code)": 3})
        self.assertEqual(self.times("module"), {"Net": 0, "Net/Block": 720, "(in no module)": 10})

    def test_the_loss_and_the_optimizer_have_rows_among_the_modules(self):
        program = Program()
        with program.frame("train.py", 3, "step"):
            with (program.frame("torch/nn/functional.py", 9, "cross_entropy"),
                  program.frame("torch/nn/functional.py", 5, "log_softmax")):
                program.launch("softmax", 5)
            with program.module("Net"), program.frame("torch/nn/functional.py", 7, "gelu"):
                program.launch("gelu", 11)
            with program.frame("torch/optim/optimizer.py", 4, "wrapper"), program.frame("torch/_tensor.py", 2, "add"):
                program.launch("update", 2)
                with program.frame("train.py", 9, "closure"), program.frame("torch/nn/functional.py", 3, "mse_loss"):
                    program.launch("square", 7)
            program.launch("scale", 1)
        times = self.groups(program.save(self.scratch / "trace.json"), "module")
        self.assertEqual(times, {"Net": 11000, "(cross_entropy)": 5000, "(optimizer)": 2000, "(mse_loss)": 7000,
                                 "(in no module)": 1000})

    def test_only_repeated_layers_are_folded(self):
        program = Program()
        for path, operator in [(f"layers/{layer}/{inside}", operator) for layer in range(3) for inside, operator in (
                ("mlp/0", "addmm"), ("mlp/1", "gelu"), ("mlp/2", "addmm"), ("window" if layer else "full", "bmm"))] + [
                ("heads/0", "mm"), ("heads/1", "mm"), ("stem/0/conv", "mm"), ("stem/1/attention", "mm"),
                ("cast/0", "copy_"), ("cast/0", "mm"), ("cast/1", "copy_"), ("cast/1", "relu"),
                ("net/0", "embedding"), ("net/1/qkv", "mm"), ("net/2/qkv", "mm"), ("net/3", "mm")]:
            with program.module(path), program.operator(f"aten::{operator}"):
                program.launch("kernel", 1)
        times = self.groups(program.save(self.scratch / "trace.json"), "module")
        self.assertEqual({name: ns / 1000 for name, ns in times.items() if ns}, {
            "layers/*/mlp/0": 3, "layers/*/mlp/1": 3, "layers/*/mlp/2": 3, "layers/*/window": 2, "layers/*/full": 1,
            "heads/*": 2, "stem/0/conv": 1, "stem/1/attention": 1, "cast/0": 2, "cast/1": 2,
            "net/0": 1, "net/*/qkv": 2, "net/3": 1})

    def test_rocprof_computes_spellings(self):
        self.assertEqual(self.times("operator", "--torch-operator", "*addmm,aten::add"),
                         {"aten::addmm": 200, "aten::add": 20})
        self.assertEqual(self.rafter("analyze", "trace.json", "--list-torch-operators").stdout,
                         self.rafter("analyze", "trace.json", "--by", "operator").stdout)

    def test_filters(self):
        self.assertEqual(self.times("operator", "--operator", "aten::add"), {"aten::add": 20})
        self.assertEqual(self.times("operator", "--operator", "mm$"), {"aten::mm": 500, "aten::addmm": 200})
        self.assertEqual(self.times("line", "--module", "Block_1"), {"model.py:23": 410})
        self.assertEqual(self.times("line", "--module", "Net/Block", "--operator", "mm"),
                         {"model.py:23": 300, "model.py:22": 200})
        self.assertEqual(self.times("operator", "--line", "model.py:22", "-k", "add"), {"aten::add": 10})
        self.assertIn("did you mean aten::mm",
                      self.rafter("analyze", "trace.json", "--operator", "aten::nm", status=2).stderr)

    def test_a_kernel_names_its_main_operator_and_line(self):
        trace = training().save(self.scratch / "trace.json")
        gemm = self.json("analyze", trace, "-b", "time")["kernels"][0]
        self.assertEqual(gemm["operator"]["name"], "aten::mm")
        self.assert_close(gemm["operator"]["share"], 100 * 500 / 698)
        self.assertEqual(gemm["line"]["where"], {"file": "model.py", "line": 23, "function": "forward"})
        self.assertRegex(self.rafter("analyze", trace).stdout, r"gemm .* aten::mm \+ +model.py:23 \+")

    def test_ranks_are_added_up(self):
        paths = [training().save(self.scratch / f"{rank}.json", distributedInfo={"rank": rank}) for rank in range(2)]
        groups = self.json("analyze", *paths, "--by", "line", "-b", "time")["groups"]
        self.assertEqual((groups[0]["name"], groups[0]["total_ns"]), ("model.py:23", 820000))

    def test_useful_work_is_counted_once_for_each_call(self):
        program = Program()
        qkv, no = [[2, 64, 3, 16]] * 3, ""
        calls = {
            "aten::bmm": ([[5, 8, 16], [5, 16, 4]], [], 2 * 5 * 8 * 16 * 4),
            # 32 x 32 with padding 1 and stride 2 gives 16 x 16. The weight has 2 groups.
            "aten::cudnn_convolution": ([[10, 6, 32, 32], [8, 3, 3, 3], [], [], []],
                                        [no, no, "[1, 1]", "[2, 2]", "[1, 1]"], 2 * 10 * 16 * 16 * 8 * 27),
            "aten::convolution_backward": ([[10, 8, 16, 16], [10, 6, 32, 32], [8, 3, 3, 3]] + [[]] * 8,
                                           [no] * 7 + ["False", no, no, "[False, True, True]"],
                                           2 * 10 * 16 * 16 * 8 * 27),
            "aten::_flash_attention_forward": (qkv + [[]] * 6, [no] * 8 + ["False"], 4 * 2 * 3 * 64 * 64 * 16),
            "aten::_flash_attention_backward": (qkv + qkv[:1] + [[]] * 8, [no] * 11 + ["True"],
                                                8 * 2 * 3 * 64 * 64 * 16 / 2),
            "aten::_efficient_attention_forward": (qkv, [], None),  # whether it is causal is not known
            "aten::mm": ([[8, 16], [15, 4]], [], None),
            "aten::relu": ([[8, 16]], [], None)}
        for name, (sizes, values, _) in calls.items():
            with program.operator(name, sizes, values):
                program.launch("first", 1)
                program.launch("second", 2)
        trace = program.save(self.scratch / "trace.json")
        self.assertEqual(self.groups(trace, "operator", member="useful_flops"),
                         {name: call[2] for name, call in calls.items()})
        self.assertEqual(self.groups(trace, "operator", member="least_bytes")["aten::bmm"], 2 * 5 * (128 + 64 + 32))
        kernels = self.json("analyze", trace, "--operator", "bmm", "-b", "flops.useful")["kernels"]
        second, first = (kernel["metrics"]["flops.useful"] for kernel in kernels)
        self.assertEqual((second["overall"], "missing" in first), (calls["aten::bmm"][2], True))

    def test_arguments_are_read_where_pytorch_has_them(self):
        def flops(name, signature, **given):
            arguments = [given.get(word, "") for word in signature.split()]
            program = Program()
            with program.operator(f"aten::{name}", [one if isinstance(one, list) else [] for one in arguments],
                                  [one if isinstance(one, str) else "" for one in arguments]):
                program.launch("kernel", 1)
            return self.groups(program.save(self.scratch / "trace.json"), "operator",
                               member="useful_flops")[f"aten::{name}"]
        cudnn_backward = "grad q k v out lse seed offset bias cum_q cum_k max_q max_k dropout causal scale"
        for name, signature in {
            "_flash_attention_forward": "q k v cum_q cum_k max_q max_k dropout causal debug scale window right",
            "_flash_attention_backward":
                "grad q k v out lse cum_q cum_k max_q max_k dropout causal seed offset scale window right",
            "_efficient_attention_forward":
                "q k v bias packed cum_k max_q max_k dropout causal lse scale length_k window",
            "_efficient_attention_backward":
                "grad q k v bias out packed cum_k max_q max_k lse dropout seed offset causal grads scale splits window",
            "_scaled_dot_product_cudnn_attention": "q k v bias lse dropout causal debug scale",
            "_cudnn_attention_forward": "q k v bias cum_q cum_k max_q max_k lse dropout causal debug scale",
            "_scaled_dot_product_cudnn_attention_backward": cudnn_backward,
            "_cudnn_attention_backward": cudnn_backward,
        }.items():
            with self.subTest(name):
                given = dict.fromkeys("qkv", [2, 3, 64, 16] if "cudnn" in name else [2, 64, 3, 16]) | {"causal": "1"}
                self.assertEqual(flops(name, signature, window="-1", **given),
                                 (4 if "backward" in name else 2) * 2 * 3 * 64 * 64 * 16)
                for word, value in ("window", "8"), ("packed", [5]):
                    if word in signature:
                        self.assertIsNone(flops(name, signature, **given, **{word: value}))
        self.assertEqual(flops("_conv_depthwise2d", "input weight size bias stride padding dilation",
                               input=[10, 6, 32, 32], weight=[6, 1, 3, 3], stride="[2, 2]", padding="[1, 1]",
                               dilation="[1, 1]"), 2 * 10 * 16 * 16 * 6 * 9)

    def test_export_has_the_host_and_its_arrows(self):
        program = training()
        with program.range('a "range"'):
            program.launch("last", 5)
        events = json.loads(self.rafter("export", program.save(self.scratch / "trace.json")).stdout)["traceEvents"]
        slices = [event for event in events if event["ph"] == "X"]

        def around(point):
            return [one["name"] for one in sorted(slices, key=lambda one: one["ts"])
                    if (one["pid"], one["tid"]) == (point["pid"], point["tid"])
                    and one["ts"] <= point["ts"] < one["ts"] + one["dur"]]
        ends = {event["id"]: event for event in events if event["ph"] == "f"}
        arrows = [(around(start), around(ends[start["id"]])) for start in events if start["ph"] == "s"]
        self.assertEqual(len(arrows), 10)
        self.assertEqual(arrows[1], (["aten::linear", "aten::addmm", "cudaLaunchKernel"], ["gemm"]))
        self.assertEqual(arrows[6], (["aten::copy_", "cudaMemcpyAsync"], ["copy to_device"]))
        self.assertEqual(min(event["ts"] for event in slices), 0)
        self.assertEqual([one["name"] for one in slices if one["cat"] == "range"], ['a "range"'])
        self.assertIn({"module": "Net_0/Block_1", "line": "model.py:23", "inputs": "bf16[8,4];bf16[4,16]"},
                      [one.get("args") for one in slices])

    @needs_shared
    def test_against_tracelens(self):
        for name in "h100_bert", "mi300_bert", "mi300_resnet_train", "compile_triton", "vllm_decode_graph":
            groups = {group["name"]: group for group in
                      self.json("analyze", KINETO / f"{name}.json.gz", "--by", "operator", "-b", "time")["groups"]}
            times, flops = collections.Counter(), collections.Counter()
            for row in csv.DictReader((KINETO / f"{name}.ops_summary.csv").read_text().splitlines()):
                times[row["name"]] += 1000 * float(row["total_direct_kernel_time_sum"])
            for row in csv.DictReader((KINETO / f"{name}.GEMM.csv").read_text().splitlines()):
                flops[row["name"]] += 1e9 * float(row["GFLOPS_first"]) * int(row["name_count"])
            if name == "mi300_resnet_train":  # TraceLens leaves fills out; these are their direct sums
                times.update({"aten::convolution_backward": 124127, "aten::miopen_convolution": 203710})
            # It names the operators inside a graph from a second trace, of the capture, which is not published.
            for operator in ["aten::mm", "aten::copy_", "aten::sub", "aten::index"] if "graph" in name else times:
                with self.subTest(f"{name} {operator}"):
                    self.assert_close(groups[operator]["total_ns"], times[operator], relative=1e-3)
                    if operator.startswith("aten::") and operator in flops:
                        self.assert_close(groups[operator]["useful_flops"], flops[operator])


if __name__ == "__main__":
    unittest.main()
