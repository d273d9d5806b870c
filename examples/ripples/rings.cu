#include "rings.h"

#include <stdexcept>

namespace {

__global__ void shade(unsigned char* pixels, int side, int wavelength) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < side * side) {
        float radius = hypotf(i % side - side / 2, i / side - side / 2);
        pixels[i] = 127.5f * (1 + cospif(2 * radius / wavelength));
    }
}

void check(cudaError_t status) {
    if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

}  // namespace

bool has_gpu() {
    int count = 0;
    return cudaGetDeviceCount(&count) == cudaSuccess && count > 0;
}

std::vector<unsigned char> draw_rings(int side, int wavelength) {
    std::vector<unsigned char> pixels(side * side);
    unsigned char* device = nullptr;
    check(cudaMalloc(&device, pixels.size()));
    shade<<<(side * side + 255) / 256, 256>>>(device, side, wavelength);
    cudaError_t launched = cudaGetLastError();
    cudaError_t copied = cudaMemcpy(pixels.data(), device, pixels.size(), cudaMemcpyDeviceToHost);
    cudaFree(device);
    check(launched);
    check(copied);
    return pixels;
}
