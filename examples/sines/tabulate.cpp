// Prints a header with one period of the sine.
#include <cmath>
#include <cstdio>
#include <cstdlib>

int main(int argc, char** argv) {
    const int entries = argc == 2 ? std::atoi(argv[1]) : 0;
    if (entries < 256) {
        std::fputs("usage: tabulate ENTRIES, at least 256\n", stderr);
        return 2;
    }
    std::printf("constexpr int entries = %d;\n__device__ const float table[] = {\n", entries);
    for (int i = 0; i <= entries; ++i) std::printf("%.9ff,\n", std::sin(2 * std::acos(-1.0) * i / entries));
    std::puts("};");
}
