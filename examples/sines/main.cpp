#include <cuda_runtime.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "lookup_image.h"

static void check(cudaError_t error) {
    if (error == cudaSuccess) return;
    std::printf("sines: FAILED, %s\n", cudaGetErrorString(error));
    std::exit(1);
}

int main() {
    int gpus = 0;
    if (cudaGetDeviceCount(&gpus) != cudaSuccess || gpus == 0) {
        std::puts("sines: skipped, no CUDA GPU or driver");
        return 77;
    }
    cudaLibrary_t library;
    cudaKernel_t kernel;
    check(cudaLibraryLoadData(&library, lookup_image, nullptr, nullptr, 0, nullptr, nullptr, 0));
    check(cudaLibraryGetKernel(&kernel, library, "lookup"));

    constexpr int degrees = 360;
    float sines[degrees];
    float* on_gpu = nullptr;
    void* arguments[] = {&on_gpu};
    check(cudaMalloc(&on_gpu, sizeof sines));
    check(cudaLaunchKernel(static_cast<const void*>(kernel), 1, degrees, arguments));
    check(cudaMemcpy(sines, on_gpu, sizeof sines, cudaMemcpyDeviceToHost));
    for (int i = 0; i < degrees; ++i) {
        if (std::abs(sines[i] - std::sin(std::acos(-1.0) * i / 180)) > 1e-4) {
            std::printf("sines: FAILED, %f at %d degrees\n", sines[i], i);
            return 1;
        }
    }
    std::printf("sines: ok, from an image of %zu bytes\n", lookup_image_size);
}
