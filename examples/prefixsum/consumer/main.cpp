#include <prefixsum/scan.h>

#include <cstdio>

int main() {
    if (!prefixsum::has_gpu()) {
        std::puts("consumer: skipped, no CUDA GPU or driver");
        return 77;
    }
    std::vector<int> values{1, 2, 3, 4};
    const bool right = !prefixsum::scan(values) && values == std::vector<int>{1, 3, 6, 10};
    std::puts(right ? "consumer: ok" : "consumer: FAILED");
    return right ? 0 : 1;
}
