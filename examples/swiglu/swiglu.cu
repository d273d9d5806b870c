#include "swiglu.h"

#include <ATen/Dispatch.h>
#include <c10/cuda/CUDAException.h>
#include <c10/cuda/CUDAGuard.h>

template <typename T>
__global__ void swiglu_kernel(const T* gate, const T* value, T* result, int64_t count) {
    const int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (i < count) result[i] = swiglu(gate[i], value[i]);
}

void swiglu_cuda(const at::Tensor& gate, const at::Tensor& value, at::Tensor& result) {
    constexpr int threads = 256;
    const int64_t count = result.numel();
    const c10::cuda::CUDAGuard guard(result.device());
    AT_DISPATCH_FLOATING_TYPES_AND2(at::kHalf, at::kBFloat16, result.scalar_type(), "swiglu", [&] {
        swiglu_kernel<<<(count + threads - 1) / threads, threads, 0, c10::cuda::getCurrentCUDAStream()>>>(
            gate.data_ptr<scalar_t>(), value.data_ptr<scalar_t>(), result.data_ptr<scalar_t>(), count);
        C10_CUDA_KERNEL_LAUNCH_CHECK();
    });
}
