"""The custom ops under PyTorch's compiler, exporter, checker and CUDA graphs."""

import operator

import hypothesis
import hypothesis.strategies as st
import pytest

import tilewave as tw
from homes import TORCH, TORCH_GPU, at
from streams import captured
from torch_cases import CASES, assert_matches_pytorch, each_case, randn, torch

pytest.importorskip("torch")

from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils._python_dispatch import TorchDispatchMode

import tilewave.torch as tilewave_torch

# Only the first of three calls may compile.
STANCES = ("default", "fail_on_recompile", "fail_on_recompile")


@pytest.fixture(autouse=True)
def fresh_compiler():
    torch.compiler.reset()


class OpCalls(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, op, types, args, kwargs=None):
        if op.namespace == "tilewave" and not args[0][0].is_meta:
            self.calls.append((op, args))
        return op(*args, **(kwargs or {}))


def opcheck(calls, differentiate):
    for op, (tensors, *others) in calls:
        leaves = [
            x.detach().requires_grad_(differentiate and op.name() != "tilewave::gradients") for x in tensors
        ]
        torch.library.opcheck(op, (leaves, *others), atol=1e-4, rtol=1e-4)


@at(TORCH, TORCH_GPU)
@each_case
def test_opcheck_of_a_call_and_its_backward_pass(home, case):
    home.require()
    with OpCalls() as seen:
        result = case.function(*case.tensors(device=home.device))
        (result[0] if isinstance(result, tuple) else result).abs().sum().backward()
    assert len(seen.calls) == 2
    opcheck(seen.calls, differentiate=True)


@at(TORCH, TORCH_GPU)
def test_opcheck_of_attention(home):
    home.require()
    q = randn(2, 6, 4, 16, dtype=torch.float32, device=home.device).transpose(1, 2)
    lengths, pages = (torch.tensor(values, device=home.device) for values in ([0, 1, 4], [[1], [0]]))
    with OpCalls() as seen:
        tw.attention(q, q, q[..., :8], causal=True, window=(3, None), scale=0.3, return_lse=True)
        tw.attention_varlen(q[0], q[1], q[1], lengths, lengths)
        tw.attention_paged(q, q, q, pages, lengths[1:])
    assert len(seen.calls) == 3
    opcheck(seen.calls, differentiate=False)


@at(TORCH, TORCH_GPU)
@each_case
def test_one_compilation_serves_every_size(home, case):
    home.require()
    compiled = torch.compile(lambda *x: case.function(*x), fullgraph=True, dynamic=True, backend="aot_eager")
    for stance, sizes in zip(STANCES, [(6, 24), (9, 41), (4, 3000)], strict=True):
        with torch.compiler.set_stance(stance):
            assert_matches_pytorch(compiled, case, case.tensors(*sizes, device=home.device))


@at(TORCH, TORCH_GPU)
def test_inductor(home):
    home.require()
    case = CASES["fused"]
    compiled = torch.compile(lambda *x: case.function(*x), fullgraph=True, dynamic=True)
    for sizes in [(6, 24), (9, 41)]:
        assert_matches_pytorch(compiled, case, case.tensors(*sizes, device=home.device))


def test_the_functions_with_pytorchs_signatures_compile():
    def model(fft, attend, x):
        mixed = fft.irfft2(fft.fftshift(fft.rfft(x, dim=2), dim=0), s=x.shape[-2:])
        return attend(mixed, x[:, :2], x[:1, :2], is_causal=True, enable_gqa=True)

    compiled = torch.compile(model, fullgraph=True, dynamic=True, backend="aot_eager")
    for stance, (batch, length) in zip(STANCES, [(3, 9), (5, 20), (7, 11)], strict=True):
        x = randn(batch, 4, length, 16, dtype=torch.float32)
        with torch.compiler.set_stance(stance):
            result = compiled(tilewave_torch.fft, tilewave_torch.scaled_dot_product_attention, x)
        torch.testing.assert_close(
            result, model(torch.fft, torch.nn.functional.scaled_dot_product_attention, x)
        )


def test_out_and_sizes_that_depend_on_data_compile():
    def square_of_positives(x, out):
        tw.multiply(x, 2, out=out)
        return tw.pow(out[x > 0], 2)

    x, out = randn(9), torch.empty(9, dtype=torch.float64)
    result = torch.compile(square_of_positives, fullgraph=True, backend="aot_eager")(x, out)
    torch.testing.assert_close((result, out), (4 * x[x > 0] ** 2, 2 * x))


class Layer(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(randn(3, 8))
        self.gain = 2.0

    @tw.fuse
    def forward(self, x):
        return self.gain * tw.gelu(x @ self.weight.T) + self.weight[:, 0] * x[..., :3]

    def expected(self, x):
        return self.gain * torch.nn.functional.gelu(x @ self.weight.T) + self.weight[:, 0] * x[..., :3]


@pytest.mark.parametrize("compiles", [False, True], ids=["eager", "compiled"])
def test_what_a_fused_function_captures_is_current_and_has_gradients(compiles):
    layer, x = Layer(), randn(4, 8, seed=1)
    function = torch.compile(lambda x: layer(x), fullgraph=True, backend="aot_eager") if compiles else layer
    with torch.no_grad():
        function(x)
    for _ in range(2):
        ours, theirs = function(x), layer.expected(x)
        torch.testing.assert_close(ours, theirs)
        torch.testing.assert_close(*(torch.autograd.grad(y.sum(), layer.weight) for y in (ours, theirs)))
        layer.weight.data.mul_(3)
        layer.gain += 1


@pytest.mark.parametrize("compiles", [False, True], ids=["eager", "compiled"])
def test_operators_with_a_captured_tensor_on_either_side(compiles):
    names = "add sub mul truediv floordiv mod pow matmul eq ne lt le gt ge"
    arithmetic = [getattr(operator, name) for name in names.split()]
    logic = [operator.and_, operator.or_, operator.xor]
    x, other = (randn(3, 3, seed=seed).abs().requires_grad_() for seed in (0, 1))

    def everything(x):
        results = [op(*pair) for op in arithmetic for pair in ((x, other), (other, x), (x, x.T))]
        results += [op(*pair) for op in logic for pair in ((x > 1, other > 1), (other < 1, ~(x > 1)))]
        total = -abs(+x) * (2 - 1j)
        total -= other @ x.real
        return [*results, total.conj().imag, 2 ** x.shape[0] / x.transpose(0, 1)]

    fused = tw.fuse(everything)
    function = torch.compile(lambda x: fused(x), fullgraph=True, backend="eager", disable=not compiles)
    torch.testing.assert_close(function(x), everything(x))


def test_numbers_may_change_between_calls_of_a_compiled_function():
    shifted = tw.fuse(lambda x, start, gain: x[start:] * gain + 10**30 / x.shape[0])
    compiled = torch.compile(lambda *all: shifted(*all), fullgraph=True, backend="aot_eager")
    for size, start, gain in [(7, 2, 1e29), (8, 3, 2e29), (9, 4, -3e29)]:
        x = randn(size)
        torch.testing.assert_close(compiled(x, start, gain), x[start:] * gain + 10**30 / size)


def test_a_function_may_be_fused_inside_a_compiled_one():
    def outer(x, y):
        return tw.fuse(lambda x: tw.fuse(lambda z: z * x)(y) - y)(x)

    x, y = randn(4), randn(4, seed=1)
    torch.testing.assert_close(torch.compile(outer, fullgraph=True, backend="aot_eager")(x, y), y * x - y)


@pytest.mark.parametrize("which", [0, 1])
@pytest.mark.parametrize("combine", [lambda a, b: a * b, lambda a, b: tw.multiply(b, a)])
def test_a_fused_function_may_capture_the_values_of_one_around_it(which, combine):
    tensors = [randn(4), randn(4, seed=1)]
    tensors[which].requires_grad_()
    tw.fuse(lambda x: tw.fuse(lambda y: combine(x, y))(tensors[1]) + 1)(tensors[0]).sum().backward()
    torch.testing.assert_close(tensors[which].grad, tensors[1 - which])


def test_a_captured_tensor_that_changes_meanwhile_is_never_misread():
    state = torch.ones(3)
    fused = tw.fuse(lambda x: (x * state, state.zero_())[0])
    x = randn(3).requires_grad_()
    torch.testing.assert_close(torch.compile(lambda x: fused(x), fullgraph=True, backend="aot_eager")(x), x)
    with pytest.raises(ValueError, match="changed a tensor after using it"):
        fused(x)


def test_another_process_registers_the_ops_at_its_first_gradient_and_runs_an_export(tmp_path, run_python):
    layer = Layer()
    shapes = [{0: torch.export.Dim("batch")}]
    model = torch.nn.Sequential(layer)
    torch.export.save(
        torch.export.export(model, (randn(4, 8),), dynamic_shapes=shapes), tmp_path / "layer.pt2"
    )
    program = f"""
        import sys, torch, tilewave as tw
        x = tw.exp(torch.zeros(9, 8, dtype=torch.float64))
        assert "tilewave.torch" not in sys.modules
        assert tw.exp(x.requires_grad_()).requires_grad
        print(torch.export.load({str(tmp_path / "layer.pt2")!r}).module()(x).sum().item())
    """
    assert float(run_python(program)) == pytest.approx(layer.expected(torch.ones(9, 8).double()).sum().item())


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(
    "trace",
    [
        pytest.param(lambda function, x: make_fx(function)(x), id="fx"),
        pytest.param(
            lambda function, x: torch.jit.trace(function, x),
            id="jit",
            marks=pytest.mark.skipif(
                not hasattr(torch.jit, "trace"), reason="this PyTorch has no TorchScript"
            ),
        ),
    ],
)
def test_a_tracer_of_real_tensors_sees_the_call(trace):
    traced = trace(lambda x: tw.fft.fft(x), randn(8))
    torch.testing.assert_close(traced(randn(8, seed=1)), torch.fft.fft(randn(8, seed=1)))


def test_errors_are_the_librarys_own_for_meta_tensors_too():
    x = torch.empty(3, 4, device="meta")
    assert tw.fft.rfft(x).shape == (3, 3)
    with pytest.raises(ValueError, match=r"tilewave\.matmul: .*\[3, 4\]"):
        tw.matmul(x, x)


def test_a_program_is_not_run_as_python():
    with pytest.raises(ValueError, match="a program cannot hold print"):
        torch.ops.tilewave.fused([randn(3)], [], [], "print(a0)")


bounds = st.none() | st.integers(-9, 9)
slices = st.builds(slice, bounds, bounds, st.sampled_from([None, 2, -1, -3]))
SHAPE_RULES = st.one_of(
    st.builds(lambda a, b: tw.fuse(lambda x, y: x[a, None, ..., b].T), slices, slices | st.integers(-2, 1)),
    st.builds(
        lambda kind, s, axes: lambda x, y: getattr(tw.fft, kind)(x, s=s, axes=axes),
        st.sampled_from(["fftn", "rfftn", "irfftn", "hfft2", "ihfftn", "dctn"]),
        st.sampled_from([None, (4, -1), (-1, 5)]),
        st.sampled_from([None, (2, 0), (-2, 2)]),
    ),
    st.builds(
        lambda mode: lambda x, y: tw.signal.fftconvolve(x, y[None], mode),
        st.sampled_from(["full", "same", "valid"]),
    ),
    st.builds(
        lambda n_fft, options: (
            lambda x, y: tw.signal.istft(tw.signal.stft(x, n_fft, **options), n_fft, **options)
        ),
        st.integers(4, 7),
        st.fixed_dictionaries(
            {"center": st.booleans(), "onesided": st.booleans(), "hop_length": st.none() | st.just(3)}
        ),
    ),
)


@hypothesis.settings(max_examples=40, suppress_health_check=list(hypothesis.HealthCheck))
@hypothesis.given(SHAPE_RULES)
def test_symbolic_results_have_the_layouts_of_real_ones(function):
    tensors = randn(3, 6, 11), randn(2, 5)
    graph = make_fx(lambda x, y: function(x, y), tracing_mode="symbolic")(*tensors).graph
    fake, real = graph.output_node().args[0].meta["val"], function(*tensors)
    assert [int(size) for size in fake.shape] == list(real.shape)
    for size, ours, theirs in zip(real.shape, fake.stride(), real.stride(), strict=True):
        assert int(ours) == theirs or size == 1 or real.numel() == 0


@pytest.mark.gpu
@each_case
def test_a_cuda_graph_of_first_calls_replays_both_passes_on_new_contents(case):
    TORCH_GPU.require()

    def step(*tensors):
        result = case.function(*tensors)
        result = result[0] if isinstance(result, tuple) else result
        return result.detach(), *torch.autograd.grad(result, tensors, result.detach())

    tensors = case.tensors(11, 130, "cuda")
    graph, results = captured(lambda: step(*tensors))
    tw.clear_plan_cache()
    for seed in (3, 6):
        fresh = case.tensors(11, 130, "cuda", seed)
        for x, contents in zip(tensors, fresh, strict=True):
            x.data.copy_(contents)
        graph.replay()
        torch.testing.assert_close(results, step(*fresh), rtol=0, atol=0)


@pytest.mark.gpu
def test_a_cuda_graph_of_attention_follows_its_lengths():
    TORCH_GPU.require()
    q, k = (randn(2, 4, length, 64, dtype=torch.float16, device="cuda") for length in (1, 3000))
    lengths = torch.tensor([10, 3000], device="cuda")
    graph, result = captured(lambda: tw.attention(q, k, k, kv_lengths=lengths))
    lengths.fill_(700)
    graph.replay()
    expected = torch.nn.functional.scaled_dot_product_attention(q, k[:, :, :700], k[:, :, :700])
    torch.testing.assert_close(result, expected, rtol=2e-3, atol=2e-3)
