package lower

import (
	"runtime/debug"
	"sync"
)

// release tells apart the versions of this module, since a later one may find what an earlier one's check passed.
var release = sync.OnceValue(func() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return ""
	}
	for _, module := range info.Deps {
		if module.Path == "github.com/cudabuild/cudabuild" {
			return module.Version
		}
	}
	return info.Main.Version
})
