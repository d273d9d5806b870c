#include <mpi.h>
#include <zlib.h>

#include <cstdio>

#include "adler.h"

constexpr int share = 1 << 22;

static std::vector<unsigned char> share_of(int rank) {
  std::vector<unsigned char> bytes(share);
#pragma omp parallel for
  for (int i = 0; i < share; i++) bytes[i] = static_cast<unsigned char>((i * 2654435761u >> 13) + rank);
  return bytes;
}

static bool verify(const std::vector<unsigned long>& checksums) {
  unsigned long joined = 1, expected = 1;
  int rank = 0;
  for (unsigned long checksum : checksums) {
    joined = adler32_combine(joined, checksum, share);
    expected = adler32(expected, share_of(rank++).data(), share);
  }
  std::printf("checksum: %08lx from %d ranks, and %08lx from zlib\n", joined, rank, expected);
  return joined == expected;
}

int main(int argc, char** argv) {
  const int gpus = count_gpus();
  if (gpus == 0) {
    std::puts("checksum: no GPU");
    return 77;
  }
  int threading, rank, ranks;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  unsigned long own = adler_on_gpu(rank % gpus, share_of(rank));
  std::vector<unsigned long> checksums(ranks);
  MPI_Gather(&own, 1, MPI_UNSIGNED_LONG, checksums.data(), 1, MPI_UNSIGNED_LONG, 0, MPI_COMM_WORLD);
  MPI_Finalize();
  return rank != 0 || verify(checksums) ? 0 : 1;
}
