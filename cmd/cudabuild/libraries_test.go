package main

import (
	"strings"
	"testing"

	"github.com/cudabuild/cudabuild/internal/testenv"
)

func TestToolkitLibrariesLoadAndTheCheckNamesAMissingOne(t *testing.T) {
	s := newSandbox(t, map[string]string{
		"cudabuild.toml": `
target.app = { sources = "main.cpp", deps = ["cuda::cublas", "cuda::cufftw", "cuda::curand"] }
target.forgetful = { sources = "main.cpp", deps = ["cuda::cublas", "cuda::curand"] }`,
		"main.cpp": `
#include <cublasLt.h>
#include <cufft.h>
#include <curand.h>
int main() {
  int version;
  return cublasLtGetProperty(MAJOR_VERSION, &version) || cufftGetVersion(&version) || curandGetVersion(&version);
}`,
	})
	s.env = append(s.env, "CUDACXX="+testenv.Tool(t, "nvcc-libraries"))
	s.shell("cudabuild run app")
	output, err := s.command("cudabuild", "forgetful").CombinedOutput()
	if err == nil || !strings.Contains(string(output), `add "cuda::cufft" to deps of forgetful`) {
		t.Errorf("got %v:\n%s", err, output)
	}
}
