package toolchain

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/cudabuild/cudabuild/internal/lazy"
)

var (
	heavyLibrary = lazy.Regexp(`(?m)^\s*#\s*include\s*[<"](thrust|cub|cutlass|cute|torch|ATen|Eigen|boost|pybind11)/`)
	ownHeader    = lazy.Regexp(`(?m)^\s*#\s*include\s*"([^"]+)"`)
)

// Estimate guesses a compile's time and peak memory from its source and, for CUDA, its own headers. It only has to rank
// compiles that have never been measured. It is safe for concurrent use.
func (r *Recipe) Estimate(source string) (time.Duration, int64) {
	const megabyte = 1 << 20
	text, _ := os.ReadFile(r.toolchain.abs(source))
	duration, memory := 100*time.Millisecond, int64(50*megabyte)
	if r.language != C {
		duration += 100 * time.Millisecond * time.Duration(min(bytes.Count(text, []byte("#include")), 20))
		memory = 200 * megabyte
	}
	duration += 30 * time.Microsecond * time.Duration(len(text))
	if r.language == CUDA {
		duration, memory, text = duration+time.Second, 300*megabyte, r.withOwnHeaders(source, text)
	}
	if heavyLibrary().Match(text) {
		duration, memory = duration*3+8*time.Second, 1000*megabyte
	}
	if r.language == CUDA {
		duration = duration * time.Duration(1+max(r.device.code.count(), 1)) / 2
	}
	return duration, memory
}

func (r *Recipe) withOwnHeaders(source string, text []byte) []byte {
	const mostHeaders = 10
	dirs := slices.Concat([]string{filepath.Dir(source)}, r.device.preprocessor.include)
	for _, match := range ownHeader().FindAllSubmatch(text, mostHeaders) {
		for _, dir := range dirs {
			if header, err := os.ReadFile(r.toolchain.abs(filepath.Join(dir, string(match[1])))); err == nil {
				text = slices.Concat(text, []byte("\n"), header)
				break
			}
		}
	}
	return text
}

// Threads returns how many processors a compile can use at once.
func (r *Recipe) Threads() int {
	if r.language != CUDA || slices.ContainsFunc(r.device.flags, threadsFlag().MatchString) {
		return 1
	}
	return r.device.code.count()
}

var threadsFlag = lazy.Regexp(`^(-t\d*|--threads)(=|$)`)

// WithThreads returns a command's arguments for running on several processors, which does not change its object.
func (r *Recipe) WithThreads(command Command, threads int) []string {
	return appendIf(slices.Clip(command.Args), threads > 1, fmt.Sprint("--threads=", threads))
}

// count returns the number of architectures that are compiled for.
func (c deviceCode) count() int { return len(sortedGPUs(slices.Concat(c.machine, c.ptx))) }

var outOfMemoryPattern = lazy.Regexp(
	`Killed signal terminated program|died due to signal 9|unable to execute command: Killed|terminated with signal 9|(?m:^Killed$)|` +
		`(?m:^(cc1\w*: |LLVM ERROR: )out of memory)|virtual memory exhausted|[Cc]atastrophic error: out of memory|\b(C1060|C1002|LNK1102)\b`)

// RanOutOfMemory reports whether the output of a tool that failed says that one of its parts was killed or found no memory.
func RanOutOfMemory(output []byte) bool { return outOfMemoryPattern().Match(output) }
