package cudalib

import (
	"slices"
	"strings"
	"sync"
)

var aliases = map[string]string{
	"cuda": "driver", "cuda_driver": "driver", "nvtx": "nvtx3",
	"cuFile": "cufile", "cuFile_static": "cufile_static", "cuFile_rdma": "cufile_rdma", "cuFile_rdma_static": "cufile_rdma_static",
}

var catalogue = sync.OnceValue(func() []Library {
	twins := slices.Concat(withStaticTwins(), npp())
	all := slices.Concat(twins, others())
	for _, library := range twins {
		all = append(all, staticTwin(library))
	}
	return all
})

func withStaticTwins() []Library {
	return []Library{
		linked("cublas", "cublas_v2.h", "libcublas-dev", "libcublas", "cublasLt"),
		linked("cublasLt", "cublasLt.h", "libcublas-dev", "libcublas"),
		linked("cufft", "cufft.h", "libcufft-dev", "libcufft"),
		linked("cufftw", "cufftw.h", "libcufft-dev", "libcufft", "cufft"),
		linked("curand", "curand.h", "libcurand-dev", "libcurand"),
		linked("cusolver", "cusolverDn.h", "libcusolver-dev", "libcusolver", "cublas", "cublasLt", "cusparse", "nvJitLink"),
		linked("cusparse", "cusparse.h", "libcusparse-dev", "libcusparse", "nvJitLink"),
		linked("nvrtc", "nvrtc.h", "cuda-nvrtc-dev", "cuda_nvrtc"),
		linked("nvJitLink", "nvJitLink.h", "libnvjitlink-dev", "libnvjitlink"),
		linked("nvfatbin", "nvFatbin.h", "libnvfatbin-dev", "libnvfatbin"),
		linked("nvjpeg", "nvjpeg.h", "libnvjpeg-dev", "libnvjpeg"),
		linked("cupti", "cupti.h", "cuda-cupti-dev", "cuda_cupti"),
		linked("nvperf_host", "nvperf_host.h", "cuda-cupti-dev", "cuda_cupti"),
		linked("cufile", "cufile.h", "libcufile-dev", "libcufile"),
		linked("cufile_rdma", "cufile.h", "libcufile-dev", "libcufile", "cufile"),
	}
}

func others() []Library {
	return []Library{
		{Name: "cudart", Header: "cuda_runtime.h"},
		{Name: "driver", Files: []string{"cuda"}, Header: "cuda.h", Stub: true},
		{Name: "thrust", Header: "thrust/version.h"},
		{Name: "cub", Header: "cub/version.cuh"},
		{Name: "cccl", Header: "cuda/std/version"},
		{Name: "nvml", Files: []string{"nvidia-ml"}, Header: "nvml.h", Stub: true, Conda: "cuda-nvml-dev", Redist: "cuda_nvml_dev"},
		{Name: "nvtx3", Header: "nvtx3/nvToolsExt.h", Conda: "cuda-nvtx-dev", Redist: "cuda_nvtx"},
		{Name: "profiler-api", Header: "cuda_profiler_api.h", Conda: "cuda-profiler-api", Redist: "cuda_profiler_api"},
		{Name: "nvrtc_builtins", Files: []string{"nvrtc-builtins"}, Header: "nvrtc.h", Conda: "cuda-nvrtc-dev", Redist: "cuda_nvrtc"},
		{Name: "nvtx3_interop", Files: []string{"nvtx3interop"}, Header: "nvtx3/nvToolsExt.h", Conda: "cuda-nvtx-dev", Redist: "cuda_nvtx"},
		linked("nvToolsExt", "nvToolsExt.h", "cuda-nvtx-dev", "cuda_nvtx"),
		linked("nvblas", "nvblas.h", "libcublas-dev", "libcublas", "cublas", "cublasLt"),
		linked("cusolverMg", "cusolverMg.h", "libcusolver-dev", "libcusolver", "cublas", "cublasLt"),
		linked("nvperf_target", "nvperf_target.h", "cuda-cupti-dev", "cuda_cupti"),
		linked("pcsamplingutil", "cupti_pcsampling_util.h", "cuda-cupti-dev", "cuda_cupti", "cupti"),
		linked("OpenCL", "CL/cl.h", "cuda-opencl-dev", "cuda_opencl"),
		linked("cudla", "cudla.h", "libcudla-dev", "libcudla"),

		{Name: "cudart_static", Files: []string{"cudart_static"}, Header: "cuda_runtime.h", Static: true},
		{Name: "culibos", Files: []string{"culibos"}, Header: "cuda.h", Static: true, Conda: "cuda-culibos-static", Redist: "cuda_culibos", SplitIn: 13},
		{Name: "nvml_static", Files: []string{"nvidia-ml"}, Header: "nvml.h", Static: true, Stub: true, Conda: "cuda-nvml-dev", Redist: "cuda_nvml_dev"},
		{
			Name: "nvptxcompiler_static", Files: []string{"nvptxcompiler_static"}, Header: "nvPTXCompiler.h", Static: true,
			Conda: "libnvptxcompiler-dev", Redist: "libnvptxcompiler", SplitIn: 13,
		},
		archived(linked("nvrtc_builtins", "nvrtc.h", "cuda-nvrtc-dev", "cuda_nvrtc"), "nvrtc_builtins_static", "nvrtc-builtins_static"),
		archived(linked("cufft", "cufft.h", "libcufft-dev", "libcufft", "culibos"), "cufft_static_nocallback", "cufft_static_nocallback"),

		{Name: "nccl", Files: []string{"nccl"}, Header: "nccl.h", Conda: "nccl", Apart: "nccl"},
		{Name: "nccl_static", Files: []string{"nccl_static"}, Header: "nccl.h", Static: true, Conda: "nccl", Apart: "nccl"},
		{Name: "cudnn", Files: []string{"cudnn"}, Header: "cudnn.h", Conda: "cudnn", Apart: "cudnn"},
	}
}

// linked describes a library whose file has the library's own name.
func linked(name, header, conda, redist string, needs ...string) Library {
	return Library{Name: name, Files: []string{name}, Header: header, Needs: needs, Conda: conda, Redist: redist}
}

// archived describes static libraries that have the headers of a shared one.
func archived(shared Library, name string, files ...string) Library {
	l := shared
	l.Name, l.Files, l.Static = name, files, true
	l.CondaStatic = strings.TrimSuffix(l.Conda, "-dev") + "-static"
	return l
}

func staticTwin(shared Library) Library {
	static := func(names []string) (twins []string) {
		for _, name := range names {
			twins = append(twins, name+"_static")
		}
		return twins
	}
	l := archived(shared, shared.Name+"_static", static(shared.Files)...)
	l.Needs = static(shared.Needs)
	switch shared.Name {
	case "cufft":
		l.DeviceCode = true // for its callbacks
	case "cusolver":
		l.Files = append(l.Files, "cusolver_lapack_static", "cusolver_metis_static")
	case "nvrtc":
		l.Needs = []string{"nvrtc_builtins_static"}
	}
	if shared.Name == "nvrtc" || shared.Name == "nvJitLink" || slices.Contains(shared.Needs, "nvJitLink") {
		l.Needs = append(l.Needs, "nvptxcompiler_static")
	}
	l.Needs = append(l.Needs, "culibos")
	return l
}

// npp describes each part of NPP, and "npp" for all of them.
func npp() []Library {
	part := func(name string, needs ...string) Library {
		return linked(name, "npp.h", "libnpp-dev", "libnpp", needs...)
	}
	names := []string{"nppial", "nppicc", "nppidei", "nppif", "nppig", "nppim", "nppist", "nppisu", "nppitc", "npps"}
	whole := part("npp")
	whole.Files = slices.Concat(names, []string{"nppc"})
	libraries := []Library{whole, part("nppc")}
	for _, name := range names {
		libraries = append(libraries, part(name, "nppc"))
	}
	return libraries
}
