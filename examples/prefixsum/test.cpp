#include <prefixsum/scan.h>

#include <cstdio>
#include <cstdlib>
#include <numeric>

// Each argument is a length to try.
int main(int argc, char** argv) {
    if (!prefixsum::has_gpu()) {
        std::puts("prefixsum: skipped, no CUDA GPU or driver");
        return 77;
    }
    for (int i = 1; i < argc; ++i) {
        std::vector<int> values(std::atoi(argv[i])), wanted(values.size());
        for (size_t at = 0; at < values.size(); ++at) values[at] = at % 7;
        std::partial_sum(values.begin(), values.end(), wanted.begin());
        if (const char* error = prefixsum::scan(values); error || values != wanted) {
            std::printf("prefixsum: FAILED for %s values, %s\n", argv[i], error ? error : "wrong sums");
            return 1;
        }
    }
    std::printf("prefixsum: ok, %d lengths\n", argc - 1);
    return 0;
}
