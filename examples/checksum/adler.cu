#include <cstdio>

#include "adler.h"

constexpr unsigned modulus = 65521;

// The checksum is two sums. In the second, each byte counts once for every place from its own to the end.
__global__ void add_up(const unsigned char* bytes, size_t size, unsigned long long* sums) {
  unsigned long long plain = 0, weighted = 0;
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < size; i += gridDim.x * blockDim.x) {
    plain += bytes[i];
    weighted += (size - i) % modulus * bytes[i];
  }
  atomicAdd(&sums[0], plain);
  atomicAdd(&sums[1], weighted);
}

int count_gpus() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

unsigned long adler_on_gpu(int gpu, const std::vector<unsigned char>& bytes) {
  cudaSetDevice(gpu);
  unsigned char* input = nullptr;
  unsigned long long *device_sums = nullptr, sums[2] = {};
  cudaMalloc(&input, bytes.size());
  cudaMalloc(&device_sums, sizeof sums);
  cudaMemcpy(input, bytes.data(), bytes.size(), cudaMemcpyHostToDevice);
  cudaMemset(device_sums, 0, sizeof sums);
  add_up<<<64, 256>>>(input, bytes.size(), device_sums);
  cudaMemcpy(sums, device_sums, sizeof sums, cudaMemcpyDeviceToHost);
  cudaFree(input);
  cudaFree(device_sums);
  if (const cudaError_t error = cudaGetLastError()) std::fprintf(stderr, "checksum: %s\n", cudaGetErrorString(error));
  return static_cast<unsigned long>((sums[1] + bytes.size()) % modulus << 16 | (sums[0] + 1) % modulus);
}
