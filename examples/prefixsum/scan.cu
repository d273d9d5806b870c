#include <prefixsum/scan.h>

#include <utility>

namespace prefixsum {

// After this, each sum covers twice as many values as before.
__global__ void widen(const int* from, int* to, size_t count, size_t reach) {
    const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (i < count) to[i] = from[i] + (i >= reach ? from[i - reach] : 0);
}

bool has_gpu() {
    int count = 0;
    return cudaGetDeviceCount(&count) == cudaSuccess && count > 0;
}

const char* scan(std::vector<int>& values) {
    constexpr unsigned block = 256;
    const size_t count = values.size(), bytes = count * sizeof(int);
    int* memory = nullptr;
    if (cudaMalloc(&memory, 2 * bytes) == cudaSuccess) {
        int *from = memory, *to = memory + count;
        cudaMemcpy(from, values.data(), bytes, cudaMemcpyHostToDevice);
        for (size_t reach = 1; reach < count; reach *= 2, std::swap(from, to)) {
            widen<<<static_cast<unsigned>((count + block - 1) / block), block>>>(from, to, count, reach);
        }
        cudaMemcpy(values.data(), from, bytes, cudaMemcpyDeviceToHost);
        cudaFree(memory);
    }
    const cudaError_t error = cudaGetLastError();
    return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}

}  // namespace prefixsum
