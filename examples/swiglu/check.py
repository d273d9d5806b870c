"""Compares the extension with PyTorch's own operators."""

import torch

import swiglu

cases = [("cpu", torch.float32)]
if torch.cuda.is_available():
    cases += [("cuda", dtype) for dtype in (torch.float32, torch.float16, torch.bfloat16)]

torch.manual_seed(0)
for device, dtype in cases:
    gate, value = torch.randn(2, 1000, 513, device=device, dtype=dtype)
    expected = (torch.nn.functional.silu(gate.float()) * value.float()).to(dtype)
    torch.testing.assert_close(swiglu.forward(gate, value), expected)
    print(device, dtype, "agrees")
