// Package known tells which built-in dependency has a well-known header or library.
package known

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cudabuild/cudabuild/toolchain"
)

// CUDARuntime is the dependency that has the toolkit's own headers.
const CUDARuntime = "cuda::cudart"

// A match gives the dependency for the names that start with one of some prefixes.
type match struct{ dep, prefixes string }

func firstMatch(name string, matches []match) string {
	for _, m := range matches {
		for prefix := range strings.FieldsSeq(m.prefixes) {
			if strings.HasPrefix(name+"$", prefix) { // so a prefix that ends in $ is a whole name
				return m.dep
			}
		}
	}
	return ""
}

// CUDALibrary returns the cuda:: dependency for a library's name, or "".
func CUDALibrary(name string) string {
	name = strings.ToLower(name)
	if dep := firstMatch(name, []match{
		{CUDARuntime, "cudart cudadevrt$ culibos$"}, {"cuda::driver", "cuda$ nvcuda$"}, {"cuda::nvml", "nvml$ nvidia-ml$"},
		{"cuda::npp", "nppi$ nppicom$"}, {"cuda::nvtx3", "nvtoolsext"}, {"cuda::cublas", "cublas_device$"},
	}); dep != "" {
		return dep
	}
	for _, known := range toolchain.CUDALibraries() {
		if strings.EqualFold(known, name) && !slices.Contains([]string{"driver", "cub", "thrust", "cccl"}, known) {
			return "cuda::" + known
		}
	}
	return ""
}

// Library returns the dependency that stands for a library's name, of whichever family, or "".
func Library(name string) string { return cmp.Or(CUDALibrary(name), Builtin(name), Package(name)) }

// Builtin returns the dependency that serves for a library on every system, or "".
func Builtin(name string) string {
	for _, prefix := range []string{"Qt5", "Qt6"} {
		if module, ok := strings.CutPrefix(name, prefix); ok && module != "" {
			if !strings.HasSuffix(module, "pad") {
				module = strings.TrimSuffix(module, "d")
			}
			return "qt::" + module
		}
	}
	return firstMatch(strings.ToLower(name), []match{
		{"threads", "pthread$"}, {"openmp", "gomp$ omp$ iomp5$ libiomp5md$ vcomp$"}, {"mpi", "mpi$ mpi_cxx$ mpich$ mpicxx$ msmpi$"},
	})
}

// Package returns the package of pkg-config that has a library, by its name on Linux or Windows, or "".
func Package(name string) string {
	return firstMatch(strings.ToLower(name), []match{
		{"pkg::opencv4", "opencv_"}, {"pkg::gl", "gl$ opengl32$"}, {"pkg::glu", "glu$ glu32$"}, {"pkg::glew", "glew"},
		{"pkg::glut", "glut freeglut"}, {"pkg::glfw3", "glfw"}, {"pkg::sdl2", "sdl2$ sdl2main$"}, {"pkg::zlib", "z$ zlib zdll$"},
		{"pkg::libpng", "png libpng"}, {"pkg::libjpeg", "jpeg$ libjpeg"}, {"pkg::libtiff-4", "tiff$ libtiff$"},
		{"pkg::fftw3", "fftw3$ libfftw3-3$"}, {"pkg::fftw3f", "fftw3f$ libfftw3f-3$"}, {"pkg::hdf5", "hdf5$"},
		{"pkg::gtest", "gtest$ gtestd$"}, {"pkg::gtest_main", "gtest_main"}, {"pkg::libcurl", "curl$ libcurl$"},
		{"pkg::sqlite3", "sqlite3$"}, {"pkg::assimp", "assimp"}, {"pkg::tbb", "tbb$"},
	})
}

var headerDeps = []match{
	{"cuda::cublasLt", "cublasLt.h"}, {"cuda::cublas", "cublas"}, {"cuda::cufftw", "cufftw.h"}, {"cuda::cufft", "cufft"},
	{"cuda::curand", "curand"}, {"cuda::cusolverMg", "cusolverMg.h"}, {"cuda::cusolver", "cusolver"}, {"cuda::cusparse", "cusparse.h cusparse_v2.h"},
	{"cuda::nvrtc", "nvrtc.h"}, {"cuda::nvJitLink", "nvJitLink.h"}, {"cuda::nvjpeg", "nvjpeg.h"}, {"cuda::npp", "npp.h nppi npps"},
	{"cuda::cupti", "cupti"}, {"cuda::cufile", "cufile.h"}, {"cuda::nvml", "nvml.h"}, {"cuda::nvtx3", "nvtx3/"},
	{"cuda::profiler-api", "cuda_profiler_api.h"}, {"cuda::nccl", "nccl.h"}, {"cuda::cudnn", "cudnn"},
	{CUDARuntime, "cuda.h cuda_runtime cuda_fp16.h cuda_bf16.h cuda_gl_interop.h cuComplex.h vector_types.h vector_functions.h " +
		"device_launch_parameters.h driver_types.h builtin_types.h thrust/ cub/ cuda/std/"},
	{"openmp", "omp.h"}, {"mpi", "mpi.h"}, {"threads", "pthread.h thread$ future$"},
	{"torch::cuda", "ATen/cuda/ c10/cuda/"}, {"torch", "torch/ ATen/"}, {"pybind11", "pybind11/"},
	{"pkg::opencv4", "opencv2/"}, {"pkg::eigen3", "Eigen/"}, {"pkg::glew", "GL/glew.h"}, {"pkg::glut", "GL/glut.h GL/freeglut"},
	{"pkg::gl", "GL/gl.h"}, {"pkg::glu", "GL/glu.h"}, {"pkg::glfw3", "GLFW/"}, {"pkg::sdl2", "SDL2/SDL.h SDL.h"}, {"pkg::zlib", "zlib.h"},
	{"pkg::libpng", "png.h"}, {"pkg::libjpeg", "jpeglib.h"}, {"pkg::fftw3", "fftw3.h"}, {"pkg::hdf5", "hdf5.h"}, {"pkg::gtest", "gtest/"},
	{"pkg::gmock", "gmock/"}, {"pkg::libcurl", "curl/curl.h"}, {"pkg::sqlite3", "sqlite3.h"},
}

// qtClasses tell the module of a class's header. Any other is taken for Core's, which every module brings.
var qtClasses = []match{
	{"qt::Widgets", "QApplication$ QWidget$ QMainWindow$ QDialog QLabel$ QPushButton$ QMessageBox$ QFileDialog$ QVBoxLayout$ QHBoxLayout$ QGraphics"},
	{"qt::Gui", "QGuiApplication$ QImage QPainter QPixmap$ QColor$ QWindow$ QFont QMatrix4x4$ QVector3D$ QOpenGLFunctions$ QOpenGLContext$"},
	{"qt::OpenGLWidgets", "QOpenGLWidget$"}, {"qt::OpenGL", "QGL QOpenGL"}, {"qt::Network", "QNetwork QTcp QUdp QHostAddress$"},
	{"qt::Sql", "QSql"}, {"qt::Xml", "QDom"}, {"qt::Test", "QTest$ QSignalSpy$"}, {"qt::Qml", "QQml"}, {"qt::Quick", "QQuick"},
	{"qt::Concurrent", "QtConcurrent"},
}

const qtModules = "Gui Widgets OpenGL OpenGLWidgets Network Sql Xml Test Qml Quick Svg Charts Multimedia PrintSupport SerialPort DBus"

// Header returns the dependency that has a header, or "".
func Header(name string) string {
	first, _, _ := strings.Cut(name, "/")
	if len(first) < 3 || first[0] != 'Q' || strings.Contains(first, ".") {
		return firstMatch(name, headerDeps)
	}
	if dep := firstMatch(first, qtClasses); dep != "" {
		return dep
	}
	if module, ok := strings.CutPrefix(first, "Qt"); ok && slices.Contains(strings.Fields(qtModules), module) {
		return "qt::" + module
	}
	return "qt::Core"
}
