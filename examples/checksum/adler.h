#pragma once

#include <vector>

// Returns the number of GPUs.
int count_gpus();

// Returns the Adler-32 checksum of the bytes, computed on one of them.
unsigned long adler_on_gpu(int gpu, const std::vector<unsigned char>& bytes);
