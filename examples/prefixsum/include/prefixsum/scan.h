#pragma once

#include <vector>

namespace prefixsum {

bool has_gpu();

// Replaces each value by the sum of all up to it. Returns CUDA's error, or null.
const char* scan(std::vector<int>& values);

}  // namespace prefixsum
