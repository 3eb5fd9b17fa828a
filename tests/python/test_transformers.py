import copy

import pytest

from homes import TORCH, TORCH_GPU, at

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
pytest.importorskip("tilewave.transformers").register()

SMALL = {
    "vocab_size": 99,
    "hidden_size": 64,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 32,
    "initializer_range": 0.2,  # Scores that are large enough for a cap, a sink or a lost key to show.
    "pad_token_id": 0,
}
DECODERS = {
    "llama": {},
    "mistral": {"sliding_window": 12},
    "gemma2": {"sliding_window": 12, "attn_logit_softcapping": 2.0, "query_pre_attn_scalar": 20},
    "gpt_oss": {"sliding_window": 12, "num_local_experts": 2, "num_experts_per_tok": 2},
}


@pytest.fixture(autouse=True)
def seeded_inference():
    torch.manual_seed(0)
    # On a busy machine PyTorch's threads spend far longer waiting for each other than working.
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    with torch.no_grad():
        yield
    torch.set_num_threads(threads)


def twins(kind, config, device="cpu"):
    """One random model, with eager attention and with tilewave's."""
    eager, ours = (
        kind.from_config(copy.deepcopy(config), attn_implementation=name) for name in ("eager", "tilewave")
    )
    ours.load_state_dict(eager.state_dict())
    return eager.to(device).eval(), ours.to(device).eval()


def decoders(name, device="cpu", **changes):
    config = transformers.AutoConfig.for_model(name, **SMALL, **DECODERS[name], **changes)
    return twins(transformers.AutoModelForCausalLM, config, device)


def prompts(padding, device="cpu"):
    """Three rows of 30 tokens, with up to `padding` on the left."""
    mask = torch.arange(30) >= torch.tensor([[0], [padding // 2], [padding]])
    return {
        "input_ids": (torch.randint(3, 99, (3, 30)) * mask).to(device),
        "attention_mask": mask.long().to(device),
    }


def assert_close(ours, eager):
    torch.testing.assert_close(ours, eager, rtol=2e-4, atol=2e-4)


@at(TORCH, TORCH_GPU)
@pytest.mark.parametrize("name", DECODERS)
@pytest.mark.parametrize("padding", [0, 21])
def test_decoders_match_eager_attention(home, name, padding):
    home.require()
    eager, ours = decoders(name, home.device)
    inputs = prompts(padding, home.device)
    real = inputs["attention_mask"].bool()
    assert_close(ours(**inputs).logits[real], eager(**inputs).logits[real])

    options = {
        "max_new_tokens": 4,
        "do_sample": False,
        "output_logits": True,
        "return_dict_in_generate": True,
    }
    expected = eager.generate(**inputs, **options).logits
    assert_close(ours.generate(**inputs, **options).logits, expected)
    assert_close(
        ours.generate(**inputs, **options, cache_implementation="static", disable_compile=True).logits,
        expected,
    )


@pytest.mark.parametrize("name", ["llama", "mistral"])
def test_a_prompt_may_come_in_pieces(name):
    eager, ours = decoders(name)
    tokens = prompts(0)["input_ids"]
    cache = ours(tokens[:, :7]).past_key_values
    assert_close(ours(tokens[:, 7:], past_key_values=cache).logits, eager(tokens).logits[:, 7:])


def test_packed_prompts_and_masks_of_the_callers_own_are_kept():
    eager, ours = decoders("mistral")
    tokens = prompts(0)["input_ids"]
    for options in [
        {"position_ids": torch.arange(30)[None] % 11, "use_cache": False},
        {"attention_mask": torch.randn(3, 1, 30, 30)},
    ]:
        assert_close(ours(tokens, **options).logits, eager(tokens, **options).logits)


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("t5", {"d_kv": 16, "d_ff": 32, "num_layers": 1, "num_heads": 2}),
        ("bart", {"encoder_layers": 1, "decoder_layers": 1, "init_std": 0.2}),
    ],
)
@pytest.mark.parametrize("padding", [0, 21])
def test_encoders_cross_attention_and_position_biases_match_eager_attention(name, sizes, padding):
    config = transformers.AutoConfig.for_model(name, vocab_size=99, d_model=32, **sizes)
    eager, ours = twins(transformers.AutoModelForSeq2SeqLM, config)
    inputs = prompts(padding) | {"decoder_input_ids": torch.randint(3, 99, (3, 5))}
    assert_close(ours(**inputs).logits, eager(**inputs).logits)


def test_a_window_is_honoured_without_a_mask():
    q, k, v = torch.randn(3, 1, 2, 9, 16)
    out, _ = transformers.AttentionInterface()["tilewave"](None, q, k, v, None, sliding_window=3)
    band = torch.ones(9, 9, dtype=torch.bool).tril().triu(-2)
    assert_close(out.transpose(1, 2), torch.nn.functional.scaled_dot_product_attention(q, k, v, band))


@at(TORCH, TORCH_GPU)
def test_a_model_compiles_whole_with_its_mask(home):
    home.require()
    eager, ours = decoders("gemma2", home.device)
    inputs = prompts(21, home.device)
    real = inputs["attention_mask"].bool()
    compiled = torch.compile(ours, fullgraph=True, dynamic=True, backend="eager")
    assert_close(compiled(**inputs, use_cache=False).logits[real], eager(**inputs).logits[real])


def test_a_forward_pass_may_record_gradients_but_a_backward_pass_is_an_error():
    eager, ours = decoders("gpt_oss")
    inputs = prompts(0)
    with torch.enable_grad():
        logits = ours(**inputs).logits
        assert_close(logits, eager(**inputs).logits)
        with pytest.raises(ValueError, match="no backward pass"):
            logits.sum().backward()


def test_autocast_is_followed():
    eager, ours = decoders("llama")
    inputs = prompts(0)
    exact = eager(**inputs).logits
    with torch.autocast("cpu", torch.bfloat16):
        assert (ours(**inputs).logits - exact).norm() < 2 * (eager(**inputs).logits - exact).norm()


@pytest.mark.parametrize(
    "options",
    [{"output_attentions": True}, {"cu_seq_lens_q": torch.tensor([0, 30])}, {"head_mask": torch.ones(4)}],
    ids="".join,
)
def test_other_arguments_are_refused(options):
    with pytest.raises(ValueError, match=f"cannot honour the argument {''.join(options)}"):
        decoders("llama")[1](**prompts(0), **options)


def test_dropout_is_refused():
    with pytest.raises(ValueError, match=r"no dropout, but got 0\.1"):
        decoders("llama", attention_dropout=0.1)[1].train()(**prompts(0))


def test_a_model_with_an_attention_of_its_own_is_refused():
    config = transformers.BloomConfig(vocab_size=99, hidden_size=16, n_layer=1, n_head=2)
    with pytest.raises(ValueError, match="bloom models compute attention themselves"):
        twins(transformers.AutoModelForCausalLM, config)[1](**prompts(0))


def test_tilewave_alone_imports_neither_library(run_python):
    assert run_python("import sys, tilewave; print({'torch', 'transformers'} & set(sys.modules))") == "set()"


@pytest.fixture(scope="module")
def distilgpt2():
    name = "distilbert/distilgpt2"
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, padding_side="left")
        model = transformers.AutoModelForCausalLM.from_pretrained(name, attn_implementation="tilewave")
    except OSError as error:
        pytest.skip(f"{name} cannot be downloaded: {error}")
    tokenizer.pad_token = tokenizer.eos_token
    texts = [
        "The tide",
        "A long wave that starts far out at sea will, by the time it reaches land,",
        "Once a year, the",
    ]
    return model, tokenizer(texts, padding=True, return_tensors="pt")


@pytest.mark.parametrize("cache", ["dynamic", "static"])
def test_distilgpt2_generates_the_same_tokens_as_with_sdpa(distilgpt2, cache):
    model, inputs = distilgpt2

    def generate(implementation):
        model.set_attn_implementation(implementation)
        assert model.config._attn_implementation == implementation
        return model.generate(
            **inputs, max_new_tokens=12, do_sample=False, cache_implementation=cache
        ).tolist()

    assert generate("tilewave") == generate("sdpa")
