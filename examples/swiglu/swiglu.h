#pragma once

#include <ATen/core/Tensor.h>

#include <cmath>

C10_HOST_DEVICE inline float swiglu(float gate, float value) { return gate / (1 + expf(-gate)) * value; }

// The tensors are contiguous, and alike in size, type and device.
void swiglu_cuda(const at::Tensor& gate, const at::Tensor& value, at::Tensor& result);
