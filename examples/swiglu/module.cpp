#include "swiglu.h"

#include <ATen/ops/empty_like.h>
#include <torch/csrc/utils/pybind.h>

static at::Tensor forward(at::Tensor gate, at::Tensor value) {
    TORCH_CHECK(gate.sizes() == value.sizes() && gate.dtype() == value.dtype() && gate.device() == value.device(),
                "gate and value must be alike in size, type and device");
    gate = gate.contiguous();
    value = value.contiguous();
    at::Tensor result = at::empty_like(gate);
    if (result.numel() == 0) return result;
#ifdef WITH_CUDA
    if (result.is_cuda()) {
        swiglu_cuda(gate, value, result);
        return result;
    }
#endif
    TORCH_CHECK(result.is_cpu(), "swiglu was not built for ", result.device());
    const float *gates = gate.data_ptr<float>(), *values = value.data_ptr<float>();
    std::transform(gates, gates + gate.numel(), values, result.data_ptr<float>(), swiglu);
    return result;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("forward", &forward, "silu(gate) * value, in one pass"); }
