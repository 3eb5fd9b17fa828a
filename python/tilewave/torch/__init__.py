"""tilewave's operations as PyTorch custom ops, with gradients.

The operations here are tilewave's own, which turn to their ops whenever a tensor needs it. Importing this
module lets torch.compile trace them. `fft` and `scaled_dot_product_attention` have PyTorch's signatures.
"""

import importlib

from tilewave import *  # noqa: F403
from tilewave.torch import _compiler
from tilewave.torch._attention import scaled_dot_product_attention as scaled_dot_product_attention

fft = importlib.import_module("tilewave.torch.fft")  # In place of the one with SciPy's signatures.
_compiler.register()
