#include "table.h"

// Thread i gives the sine of i / blockDim.x turns.
extern "C" __global__ void lookup(float* sines) {
    const float place = float(threadIdx.x) * entries / blockDim.x;
    const int below = int(place);
    sines[threadIdx.x] = table[below] + (place - below) * (table[below + 1] - table[below]);
}
